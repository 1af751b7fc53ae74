#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ainode/forecasting/calendar/zone.h"

namespace ainode {

// Times are integers: plain ones, or microseconds since 1970-01-01 00:00.
enum class TimeType : uint8_t { kInteger, kDate, kTimestamp, kTimestampTz };

inline constexpr int64_t kSecondUs = 1'000'000;
inline constexpr int64_t kMinuteUs = 60 * kSecondUs;
inline constexpr int64_t kHourUs = 60 * kMinuteUs;
inline constexpr int64_t kDayUs = 24 * kHourUs;
inline constexpr int64_t kWeekUs = 7 * kDayUs;

// What the times of a job mean. The zone is UTC unless they are zoned.
struct Timeline {
  TimeType type = TimeType::kTimestamp;
  Zone zone;
  // For timestamps with no zone: the zone whose wall clock they were read from, if the user said.
  std::optional<Zone> wall_zone;
};

// These round down, before 1970 too. `divisor` is positive.
constexpr int64_t floor_div(int64_t value, int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}
constexpr int64_t floor_mod(int64_t value, int64_t divisor) {
  return value % divisor + (value % divisor < 0 ? divisor : 0);
}

// Of a day since 1970-01-01. Monday is 0.
constexpr int64_t weekday_of(int64_t day) { return floor_mod(day + 3, 7); }

// Whether a wall-clock time is early on a Sunday, which is when most zones change their clocks.
constexpr bool may_be_a_repeated_hour(int64_t time) {
  return weekday_of(floor_div(time, kDayUs)) == 6 && floor_mod(time, kDayUs) <= 4 * kHourUs;
}

// A set of weekdays, with a bit for each. The lowest is Monday.
using Weekdays = uint8_t;
inline constexpr Weekdays kEveryDay = 0x7f;
inline constexpr Weekdays kMondayToFriday = 0x1f;
inline constexpr Weekdays kWeekend = kEveryDay & ~kMondayToFriday;
// A set of months of the year, with a bit for each. The lowest is January.
using Months = uint16_t;
inline constexpr Months kEveryMonth = 0xfff;
constexpr bool has_member(unsigned set, int64_t member) { return ((set >> member) & 1U) != 0; }

// Throws an Error for a name that JobOptions.time_type does not list.
TimeType parse_time_type(std::string_view name);

// False for NULL and infinity, and for times so far out that their differences could overflow.
bool is_usable_time(int64_t time, TimeType type);

struct CivilTime {
  // Since January 1970.
  int64_t month = 0;
  // From 1.
  int day = 1;
  int64_t time_of_day_us = 0;
};
CivilTime to_civil(int64_t time);
int64_t from_civil(const CivilTime& civil);
int days_in_month(int64_t month);
// Such as 2025.
inline int64_t year_of(int64_t time) { return 1970 + floor_div(to_civil(time).month, 12); }
// In days since 1970-01-01.
inline int64_t first_day_of(int64_t month) { return from_civil({month}) / kDayUs; }

}  // namespace ainode
