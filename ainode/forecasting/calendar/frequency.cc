#include "ainode/forecasting/calendar/frequency.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <optional>
#include <utility>

#include "ainode/common/base/error.h"
#include "ainode/common/base/units.h"
#include "ainode/forecasting/calendar/name_ranges.h"

namespace ainode {
namespace {

using Unit = Frequency::Unit;

// So many of one unit. Open steps are business days here.
struct Length {
  int64_t count = 0;
  Unit unit = Unit::kTicks;
};

struct NamedUnit {
  std::string_view name;
  // Its letter in ISO 8601; those of the time part are upper case here.
  char letter;
  Length size;
  // Other spellings. "m" is neither minutes nor months, and "ms" is month starts to some.
  std::array<std::string_view, 3> aliases;
};

// Largest first.
constexpr std::array<NamedUnit, 11> kUnits = {{
    {"year", 'y', {12, Unit::kMonths}, {"yearly", "y"}},
    {"quarter", 0, {3, Unit::kMonths}, {"quarterly", "q"}},
    {"month", 'm', {1, Unit::kMonths}, {"monthly", "mon", "mo"}},
    {"business day", 0, {1, Unit::kOpenSteps}, {"weekday", "b"}},
    {"week", 'w', {kWeekUs}, {"weekly", "w"}},
    {"day", 'd', {kDayUs}, {"daily", "d"}},
    {"hour", 'H', {kHourUs}, {"hourly", "h"}},
    {"minute", 'M', {kMinuteUs}, {"min"}},
    {"second", 'S', {kSecondUs}, {"sec", "s"}},
    {"millisecond", 0, {1000}},
    {"microsecond", 0, {1}},
}};

std::optional<Length> multiple(const NamedUnit* unit, std::string_view digits) {
  const std::optional<int64_t> count = parse_integer(digits);
  if (unit == kUnits.end() || !count || *count > kLongestStepTicks / unit->size.count) {
    return std::nullopt;
  }
  return Length{*count * unit->size.count, unit->size.unit};
}

// Months, business days and fixed lengths cannot be mixed.
bool add(const std::optional<Length>& part, Length& total) {
  if (!part || __builtin_add_overflow(total.count, part->count, &total.count)) return false;
  if (part->count == 0) return true;
  return std::exchange(total.unit, part->unit) == part->unit || total.count == part->count;
}

// "15 minutes", or "1 year 6 months".
std::optional<Length> parse_words(std::string_view text) {
  Length total;
  while (!text.empty()) {
    const std::string_view digits = take_digits(text);
    std::string_view name = text.substr(0, text.find_first_of("0123456789"));
    text.remove_prefix(name.size());
    name = trim(name);
    if (name.size() > 2 && name.ends_with('s')) name.remove_suffix(1);
    const auto* unit = std::ranges::find_if(kUnits, [&](const NamedUnit& each) {
      return each.name == name || std::ranges::count(each.aliases, name) > 0;
    });
    if (name.empty() || (digits.empty() && !text.empty()) ||
        !add(multiple(unit, digits.empty() ? "1" : digits), total))
      return std::nullopt;
  }
  return total;
}

// "01:30:00", as SQL prints an interval.
std::optional<Length> parse_clock(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ':');
  double seconds = 0;
  for (const std::string_view part : parts)
    seconds = 60 * seconds + parse_number(part).value_or(NAN);
  const bool is_valid = parts.size() == 3 && seconds > 0 && seconds < 1e9;
  return is_valid ? std::optional(Length{std::llround(seconds * kSecondUs)}) : std::nullopt;
}

// `text` is in lower case, without its "p".
std::optional<Length> parse_iso(std::string_view text) {
  Length total;
  bool in_time_part = false;
  while (!text.empty()) {
    if (text.front() == 't' && !in_time_part) {
      in_time_part = true;
      text.remove_prefix(1);
    }
    const std::string_view digits = take_digits(text);
    if (text.empty() || text.front() < 'a' || text.front() > 'z') return std::nullopt;
    const char letter = in_time_part ? static_cast<char>(text.front() - 'a' + 'A') : text.front();
    text.remove_prefix(1);
    const auto part = multiple(std::ranges::find(kUnits, letter, &NamedUnit::letter), digits);
    if (!add(part, total)) return std::nullopt;
  }
  return total;
}

constexpr std::string_view kOfEachMonth = " of each month";
constexpr std::string_view kOfEachYear = " from each new year";

std::optional<Frequency> parse_step(std::string_view text) {
  std::optional<Length> length =
      text.starts_with('p') ? parse_iso(text.substr(1)) : parse_words(text);
  if (!length) length = parse_clock(text);
  if (!length) return std::nullopt;
  return length->unit == Unit::kOpenSteps ? Frequency::business_days(length->count)
                                          : Frequency{length->count, length->unit};
}

// "days 1, 15, last"
std::optional<Frequency> parse_month_parts(std::string_view text) {
  if (!take_prefix(text, {"days"})) return std::nullopt;
  Frequency frequency{.unit = Unit::kMonthParts};
  for (const std::string_view word : split(text, ',')) {
    const int64_t day = trim(word) == "last" ? 31 : parse_integer(trim(word)).value_or(0);
    const int before = frequency.parts.empty() ? 0 : frequency.parts.back();
    // In February, any two days from the 28th on are the same.
    if (day <= before || day > 31 || before >= 28) return std::nullopt;
    frequency.parts.push_back(static_cast<int>(day));
  }
  return frequency.parts.size() > 1 ? std::optional(frequency) : std::nullopt;
}

// Removes `word` and all after it from `text`, and returns what came after it.
std::optional<std::string_view> take_clause(std::string_view& text, std::string_view word) {
  const size_t start = text.find(word);
  if (start == std::string_view::npos) return std::nullopt;
  return std::exchange(text, text.substr(0, start)).substr(start + word.size());
}

// All of a frequency but its open months.
std::optional<Frequency> parse_pattern(std::string_view text) {
  for (const Frequency& retail : Frequency::retail_calendars()) {
    const std::string weeks = join(retail.parts, "-");
    if (text == weeks || text == weeks + " weeks") return retail;
  }
  if (text.ends_with(kOfEachMonth))
    return parse_month_parts(text.substr(0, text.size() - kOfEachMonth.size()));
  const bool restarts = text.ends_with(kOfEachYear);
  if (restarts) text.remove_suffix(kOfEachYear.size());
  const std::optional<std::string_view> open = restarts ? std::nullopt : take_clause(text, " on ");
  std::optional<Frequency> step = parse_step(text);
  if (!restarts && !open) return step;
  if (!step || step->unit != Unit::kTicks || !step->is_in_range()) return std::nullopt;
  if (restarts) {
    if (step->count % kDayUs != 0 || step->count < 2 * kDayUs || step->count > 182 * kDayUs)
      return std::nullopt;
    return Frequency{step->count / kDayUs, Unit::kYearParts};
  }
  const auto hours = step->count <= kDayUs ? OpeningHours::parse(*open, step->count) : std::nullopt;
  if (!hours) return std::nullopt;
  return hours == OpeningHours::whole_days(kEveryDay) ? *step
                                                      : Frequency{1, Unit::kOpenSteps, *hours};
}

// `text` is in lower case.
std::optional<Frequency> parse_with_months(std::string_view text) {
  const std::optional<std::string_view> months = take_clause(text, " in ");
  std::optional<Frequency> frequency = parse_pattern(text);
  if (!frequency || !frequency->is_in_range()) return std::nullopt;
  if (!months) return frequency;
  frequency->open_months = 0;
  for (const std::string_view range : split(*months, ',')) {
    const std::optional<Months> open = parse_months(trim(range));
    if (!open) return std::nullopt;
    frequency->open_months |= *open;
  }
  // A longer step might miss the open months for ever.
  return frequency->open_months != 0 && frequency->step_ticks() <= kMonthUs ? frequency
                                                                            : std::nullopt;
}

std::string format_length(const Length& length) {
  const NamedUnit& unit = *std::ranges::find_if(kUnits, [&](const NamedUnit& candidate) {
    return candidate.size.unit == length.unit && length.count % candidate.size.count == 0;
  });
  return counted(length.count / unit.size.count, unit.name);
}

std::string format_pattern(const Frequency& frequency) {
  if (frequency.unit == Unit::kRetailPeriods) return join(frequency.parts, "-") + " weeks";
  if (frequency.unit == Unit::kYearParts)
    return formatted("{} days{}", frequency.count, kOfEachYear);
  if (frequency.unit == Unit::kMonthParts) {
    std::string days = join(frequency.parts);
    if (days.ends_with("31")) days.replace(days.size() - 2, 2, "last");
    return formatted("days {}{}", days, kOfEachMonth);
  }
  const OpeningHours& hours = frequency.hours;
  if (frequency.unit != Unit::kOpenSteps ||
      (hours.step_us() == kDayUs && hours.weekdays() == kMondayToFriday))
    return format_length({frequency.count, frequency.unit});
  return formatted("{} on {}", format_length({hours.step_us()}), hours.format());
}

}  // namespace

Frequency Frequency::business_days(int64_t count) {
  return {count, Unit::kOpenSteps, OpeningHours::whole_days(kMondayToFriday)};
}

std::vector<Frequency> Frequency::retail_calendars() {
  return {{.unit = Unit::kRetailPeriods, .parts = {4, 4, 5}},
          {.unit = Unit::kRetailPeriods, .parts = {4, 5, 4}},
          {.unit = Unit::kRetailPeriods, .parts = {5, 4, 4}}};
}

int64_t Frequency::step_ticks() const {
  switch (unit) {
    case Unit::kTicks:
      return count;
    case Unit::kOpenSteps:
      return count * hours.step_us();
    case Unit::kMonthParts:
      return kMonthUs / std::ssize(parts);
    case Unit::kYearParts:
      return count * kDayUs;
    case Unit::kMonths:
    case Unit::kRetailPeriods:
      break;
  }
  return count * kMonthUs;
}

bool Frequency::follows_calendar() const {
  return (unit != Unit::kTicks && unit != Unit::kOpenSteps) || step_ticks() % kDayUs == 0;
}

Frequency parse_frequency(std::string_view text, TimeType type) {
  const std::string lowered = lower_case(trim(text));
  std::optional<Frequency> frequency = parse_with_months(lowered);
  if (type == TimeType::kInteger) {
    if (frequency) frequency->digits = DateDigits::kDay;
    if (!frequency) frequency = Frequency{parse_integer(lowered).value_or(0)};
    if (frequency->is_in_range()) return *frequency;
    fail_invalid(
        "freq must be a positive whole number, such as '1', when times are integers, or a step "
        "such as '1 month' if they spell dates, but it is '{}'",
        text);
  }
  if (!frequency) {
    std::string_view unit = lowered;
    const std::string_view digits = take_digits(unit);
    if (!digits.empty() && trim(unit) == "m") {
      fail_invalid("freq '{}' is ambiguous; write '{} minutes' or '{} months'", text, digits,
                   digits);
    }
    fail_invalid(
        "freq must be a step such as '15 minutes', '1 day', '1 month', 'business day' or 'PT15M', "
        "or a pattern such as '1 day on Mon-Sat', '1 hour on Mon-Fri 09:00-17:00', '1 day in "
        "May-Sep', "
        "'days 15, last of each month' or '4-4-5 weeks', but it is '{}'",
        text);
  }
  if (type == TimeType::kDate && !frequency->follows_calendar()) {
    fail_invalid("freq '{}' is not whole days, but times are dates; cast them to timestamps", text);
  }
  return *frequency;
}

std::optional<Frequency> parse_duration(std::string_view text) {
  const std::optional<Frequency> duration = parse_step(lower_case(trim(text)));
  return duration && duration->is_in_range() ? duration : std::nullopt;
}

std::string format_frequency(const Frequency& frequency, TimeType type) {
  if (type == TimeType::kInteger && !frequency.has_dates()) return formatted("{}", frequency.count);
  if (frequency.open_months == kEveryMonth) return format_pattern(frequency);
  return formatted("{} in {}", format_pattern(frequency), format_months(frequency.open_months));
}

int64_t default_season(const Frequency& frequency, TimeType type) {
  if (type == TimeType::kInteger && !frequency.has_dates()) return 1;
  const auto steps_in = [&](int64_t cycle) {
    return cycle % frequency.count == 0 ? cycle / frequency.count : 1;
  };
  switch (frequency.unit) {
    case Unit::kMonths:
      return steps_in(std::popcount(frequency.open_months));
    case Unit::kOpenSteps:
      return steps_in(frequency.hours.season());
    case Unit::kMonthParts:
      return std::ssize(frequency.parts);
    case Unit::kRetailPeriods:
      return 12;
    case Unit::kYearParts:
      return divide_up(365, frequency.count);
    case Unit::kTicks:
      break;
  }
  if (frequency.count >= kWeekUs) return steps_in(52 * kWeekUs);
  if (frequency.count >= kDayUs) return steps_in(kWeekUs);
  return frequency.count >= kSecondUs ? steps_in(kDayUs) : 1;
}

}  // namespace ainode
