#include "ainode/series/frequency.h"

#include <algorithm>
#include <array>
#include <optional>

#include "ainode/base/error.h"

namespace ainode {
namespace {

using Unit = Frequency::Unit;

struct NamedUnit {
  std::string_view name;
  // Its letter in ISO 8601; those of the time part are upper case here.
  char letter;
  Frequency size;
};

// Largest first.
constexpr std::array<NamedUnit, 10> kUnits = {{
    {"year", 'y', {12, Unit::kMonths}},
    {"quarter", 0, {3, Unit::kMonths}},
    {"month", 'm', {1, Unit::kMonths}},
    {"week", 'w', {7 * kDayUs}},
    {"day", 'd', {kDayUs}},
    {"hour", 'H', {3600 * kSecondUs}},
    {"minute", 'M', {60 * kSecondUs}},
    {"second", 'S', {kSecondUs}},
    {"millisecond", 0, {1000}},
    {"microsecond", 0, {1}},
}};

// Removes the leading digits of `text`, and returns them.
std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

std::optional<Frequency> multiple(const NamedUnit* unit, std::string_view digits) {
  constexpr int64_t kLongest = int64_t{1} << 58;
  const std::optional<int64_t> count = parse_integer(digits);
  if (unit == kUnits.end() || !count || *count > kLongest / unit->size.count) return std::nullopt;
  return Frequency{*count * unit->size.count, unit->size.unit};
}

std::optional<Frequency> parse_words(std::string_view text) {
  const std::string_view digits = take_digits(text);
  std::string_view name = trim(text);
  if (name.ends_with('s')) name.remove_suffix(1);
  return multiple(std::ranges::find(kUnits, name, &NamedUnit::name), digits.empty() ? "1" : digits);
}

// `text` is in lower case, without its "p". Months and fixed lengths cannot be mixed.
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
    if (!part || __builtin_add_overflow(total.count, part->count, &total.count))
      return std::nullopt;
    if (part->count == 0) continue;
    if (total.count != part->count && total.unit != part->unit) return std::nullopt;
    total.unit = part->unit;
  }
  return total;
}

}  // namespace

Frequency parse_frequency(std::string_view text, TimeType type) {
  const std::string lowered = lower_case(trim(text));
  if (type == TimeType::kInteger) {
    const int64_t count = parse_integer(lowered).value_or(0);
    if (count < 1) {
      fail_invalid("freq must be a positive whole number, such as '1', when times are integers, ",
                   "but it is '", text, "'");
    }
    return {count};
  }

  const std::optional<Frequency> frequency =
      lowered.starts_with('p') ? parse_iso(lowered.substr(1)) : parse_words(lowered);
  if (!frequency || frequency->count < 1) {
    std::string_view unit = lowered;
    const std::string_view digits = take_digits(unit);
    if (!digits.empty() && trim(unit) == "m") {
      fail_invalid("freq '", text, "' is ambiguous; write '", digits, " minutes' or '", digits,
                   " months'");
    }
    fail_invalid("freq must be a step such as '15 minutes', '1 day', '1 month' or 'PT15M', ",
                 "but it is '", text, "'");
  }
  if (type == TimeType::kDate && frequency->unit == Unit::kTicks &&
      frequency->count % kDayUs != 0) {
    fail_invalid("freq '", text,
                 "' is not whole days, but times are dates; cast them to timestamps");
  }
  return *frequency;
}

std::string format_frequency(const Frequency& frequency, TimeType type) {
  if (type == TimeType::kInteger) return cat(frequency.count);
  const NamedUnit& unit = *std::ranges::find_if(kUnits, [&](const NamedUnit& candidate) {
    return candidate.size.unit == frequency.unit && frequency.count % candidate.size.count == 0;
  });
  const int64_t count = frequency.count / unit.size.count;
  return cat(count, " ", unit.name, count == 1 ? "" : "s");
}

}  // namespace ainode
