#include "ainode/forecasting/calendar/frequency.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "ainode/common/base/error.h"

namespace ainode {
namespace {

using Unit = Frequency::Unit;

struct NamedUnit {
  std::string_view name;
  // Its letter in ISO 8601; those of the time part are upper case here.
  char letter;
  Frequency size;
  // Other spellings. "m" is neither minutes nor months, and "ms" is month starts to some.
  std::array<std::string_view, 3> aliases;
};

// Largest first.
constexpr std::array<NamedUnit, 11> kUnits = {{
    {"year", 'y', {12, Unit::kMonths}, {"yearly", "y"}},
    {"quarter", 0, {3, Unit::kMonths}, {"quarterly", "q"}},
    {"month", 'm', {1, Unit::kMonths}, {"monthly", "mon", "mo"}},
    {"business day", 0, {1, Unit::kBusinessDays}, {"weekday", "b"}},
    {"week", 'w', {kWeekUs}, {"weekly", "w"}},
    {"day", 'd', {kDayUs}, {"daily", "d"}},
    {"hour", 'H', {kHourUs}, {"hourly", "h"}},
    {"minute", 'M', {kMinuteUs}, {"min"}},
    {"second", 'S', {kSecondUs}, {"sec", "s"}},
    {"millisecond", 0, {1000}},
    {"microsecond", 0, {1}},
}};

std::optional<Frequency> multiple(const NamedUnit* unit, std::string_view digits) {
  const std::optional<int64_t> count = parse_integer(digits);
  if (unit == kUnits.end() || !count || *count > kLongestStepTicks / unit->size.count) {
    return std::nullopt;
  }
  return Frequency{*count * unit->size.count, unit->size.unit};
}

// Months, business days and fixed lengths cannot be mixed.
bool add(const std::optional<Frequency>& part, Frequency& total) {
  if (!part || __builtin_add_overflow(total.count, part->count, &total.count)) return false;
  if (part->count == 0) return true;
  return std::exchange(total.unit, part->unit) == part->unit || total.count == part->count;
}

// "15 minutes", or "1 year 6 months".
std::optional<Frequency> parse_words(std::string_view text) {
  Frequency total{.count = 0};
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
std::optional<Frequency> parse_clock(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ':');
  double seconds = 0;
  for (const std::string_view part : parts)
    seconds = 60 * seconds + parse_number(part).value_or(NAN);
  const bool is_valid = parts.size() == 3 && seconds > 0 && seconds < 1e9;
  return is_valid ? std::optional(Frequency{std::llround(seconds * kSecondUs)}) : std::nullopt;
}

// `text` is in lower case, without its "p".
std::optional<Frequency> parse_iso(std::string_view text) {
  Frequency total{.count = 0};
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

}  // namespace

Frequency parse_frequency(std::string_view text, TimeType type) {
  const std::string lowered = lower_case(trim(text));
  if (type == TimeType::kInteger) {
    const int64_t count = parse_integer(lowered).value_or(0);
    if (!Frequency{count}.is_in_range()) {
      fail_invalid(
          "freq must be a positive whole number, such as '1', when times are integers, but it is "
          "'{}'",
          text);
    }
    return {count};
  }

  std::optional<Frequency> frequency =
      lowered.starts_with('p') ? parse_iso(lowered.substr(1)) : parse_words(lowered);
  if (!frequency) frequency = parse_clock(lowered);
  if (!frequency || !frequency->is_in_range()) {
    std::string_view unit = lowered;
    const std::string_view digits = take_digits(unit);
    if (!digits.empty() && trim(unit) == "m") {
      fail_invalid("freq '{}' is ambiguous; write '{} minutes' or '{} months'", text, digits,
                   digits);
    }
    fail_invalid(
        "freq must be a step such as '15 minutes', '1 day', '1 month', 'business day' or 'PT15M', "
        "but it is '{}'",
        text);
  }
  if (type == TimeType::kDate && !frequency->follows_calendar()) {
    fail_invalid("freq '{}' is not whole days, but times are dates; cast them to timestamps", text);
  }
  return *frequency;
}

std::string format_frequency(const Frequency& frequency, TimeType type) {
  if (type == TimeType::kInteger) return formatted("{}", frequency.count);
  const NamedUnit& unit = *std::ranges::find_if(kUnits, [&](const NamedUnit& candidate) {
    return candidate.size.unit == frequency.unit && frequency.count % candidate.size.count == 0;
  });
  return counted(frequency.count / unit.size.count, unit.name);
}

int64_t default_season(const Frequency& frequency, TimeType type) {
  if (type == TimeType::kInteger) return 1;
  const auto steps_in = [&](int64_t cycle) {
    return cycle % frequency.count == 0 ? cycle / frequency.count : 1;
  };
  if (frequency.unit == Unit::kMonths) return steps_in(12);
  if (frequency.unit == Unit::kBusinessDays) return steps_in(5);
  if (frequency.count >= kWeekUs) return steps_in(52 * kWeekUs);
  if (frequency.count >= kDayUs) return steps_in(kWeekUs);
  return frequency.count >= kSecondUs ? steps_in(kDayUs) : 1;
}

}  // namespace ainode
