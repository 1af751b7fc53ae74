#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace ainode {

// Times are integers: plain ones, or microseconds since 1970-01-01 00:00.
enum class TimeType : uint8_t { kInteger, kDate, kTimestamp, kTimestampTz };

inline constexpr int64_t kSecondUs = 1'000'000;
inline constexpr int64_t kDayUs = 86'400 * kSecondUs;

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

// As SQL prints it.
std::string format_time(int64_t time, TimeType type);

}  // namespace ainode
