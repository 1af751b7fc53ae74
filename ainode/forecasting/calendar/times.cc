#include "ainode/forecasting/calendar/times.h"

#include <chrono>

#include "ainode/common/base/error.h"

namespace ainode {
namespace {

namespace chrono = std::chrono;

constexpr chrono::year_month kFirstMonth = chrono::year(1970) / chrono::January;

}  // namespace

TimeType parse_time_type(std::string_view name) {
  if (name == "integer") return TimeType::kInteger;
  if (name == "date") return TimeType::kDate;
  if (name == "timestamp") return TimeType::kTimestamp;
  if (name == "timestamptz") return TimeType::kTimestampTz;
  fail_invalid("time_type must be timestamp, timestamptz, date or integer, but it is '{}'", name);
}

bool is_usable_time(int64_t time, TimeType type) {
  // 2^59 microseconds are 18,000 years, which std::chrono's calendar covers.
  const int64_t limit = int64_t{1} << (type == TimeType::kInteger ? 62 : 59);
  return -limit < time && time < limit;
}

CivilTime to_civil(int64_t time) {
  const chrono::sys_time<chrono::microseconds> point{chrono::microseconds(time)};
  const chrono::sys_days midnight = chrono::floor<chrono::days>(point);
  const chrono::year_month_day date(midnight);
  return {.month = (date.year() / date.month() - kFirstMonth).count(),
          .day = static_cast<int>(static_cast<unsigned>(date.day())),
          .time_of_day_us = (point - midnight).count()};
}

int64_t from_civil(const CivilTime& civil) {
  const chrono::sys_days date((kFirstMonth + chrono::months(civil.month)) / civil.day);
  return date.time_since_epoch().count() * kDayUs + civil.time_of_day_us;
}

int days_in_month(int64_t month) {
  const chrono::day last = ((kFirstMonth + chrono::months(month)) / chrono::last).day();
  return static_cast<int>(static_cast<unsigned>(last));
}

}  // namespace ainode
