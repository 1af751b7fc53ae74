#include "ainode/forecasting/calendar/time_text.h"

#include <algorithm>

#include "ainode/common/base/error.h"

namespace ainode {
namespace {

std::string digits(int64_t number, size_t count) {
  const std::string text = formatted("{}", number);
  return number < 0 || text.size() >= count ? text : std::string(count - text.size(), '0') + text;
}

// Takes fields off the front of a text, and remembers whether all were in range.
struct FieldReader {
  std::string_view rest;
  bool are_valid = true;

  int64_t number(int64_t lowest, int64_t highest) {
    const int64_t value = parse_integer(take_digits(rest)).value_or(-1);
    are_valid = are_valid && value >= lowest && value <= highest;
    return std::clamp(value, lowest, highest);
  }
};

int64_t read_time_of_day(FieldReader& fields) {
  int64_t seconds = fields.number(0, 23) * 3600;
  if (take_prefix(fields.rest, {":"})) seconds += fields.number(0, 59) * 60;
  if (take_prefix(fields.rest, {":"})) seconds += fields.number(0, 59);
  std::string fraction(take_prefix(fields.rest, {"."}) ? take_digits(fields.rest) : "");
  fraction.resize(6, '0');
  return seconds * kSecondUs + parse_integer(fraction).value_or(0);
}

std::optional<int64_t> parse_iso(std::string_view text, const Timeline& timeline) {
  FieldReader fields{text};
  CivilTime civil{.month = (fields.number(100, 9999) - 1970) * 12};
  if (!take_prefix(fields.rest, {"-"})) return std::nullopt;
  civil.month += fields.number(1, 12) - 1;
  if (!take_prefix(fields.rest, {"-"})) return std::nullopt;
  civil.day = static_cast<int>(fields.number(1, days_in_month(civil.month)));
  if (take_prefix(fields.rest, {" ", "T"})) civil.time_of_day_us = read_time_of_day(fields);
  const std::optional<int64_t> offset = parse_utc_offset(trim(fields.rest));
  if (!fields.are_valid || (!offset && !fields.rest.empty())) return std::nullopt;
  const int64_t local = from_civil(civil);
  if (timeline.type != TimeType::kTimestampTz) return local;
  return offset ? local - *offset : timeline.zone.to_utc(local);
}

}  // namespace

std::string format_time(int64_t time, TimeType type) {
  if (type == TimeType::kInteger) return formatted("{}", time);
  const CivilTime civil = to_civil(time);
  std::string text = formatted("{}-{}-{}", digits(1970 + floor_div(civil.month, 12), 4),
                               digits(floor_mod(civil.month, 12) + 1, 2), digits(civil.day, 2));
  if (type == TimeType::kDate) return text;
  const int64_t second = civil.time_of_day_us / kSecondUs;
  text += formatted(" {}:{}:{}", digits(second / 3600, 2), digits(second / 60 % 60, 2),
                    digits(second % 60, 2));
  if (const int64_t fraction = civil.time_of_day_us % kSecondUs; fraction != 0) {
    text += formatted(".{}", digits(fraction, 6));
  }
  return type == TimeType::kTimestampTz ? text + "+00" : text;
}

int64_t parse_time(std::string_view text, const Timeline& timeline, std::string_view argument) {
  const bool is_integer = timeline.type == TimeType::kInteger;
  const std::optional<int64_t> time =
      is_integer ? parse_integer(trim(text)) : parse_iso(trim(text), timeline);
  if (time && is_usable_time(*time, timeline.type)) return *time;
  fail_invalid("{} must be {}, but it is '{}'", argument,
               is_integer ? "an integer, as the times are"
                          : "a date or a time, such as '2025-03-31' or '2025-03-31 18:00'",
               text);
}

int64_t parse_last_moment(std::string_view text, const Timeline& timeline,
                          std::string_view argument) {
  const int64_t time = parse_time(text, timeline, argument);
  const bool has_clock =
      timeline.type == TimeType::kTimestamp || timeline.type == TimeType::kTimestampTz;
  const bool is_date = trim(text).find_first_not_of("0123456789-") == std::string_view::npos;
  if (!has_clock || !is_date) return time;
  const int64_t day = floor_div(timeline.zone.to_local(time), kDayUs);
  return timeline.zone.to_utc((day + 1) * kDayUs) - 1;
}

}  // namespace ainode
