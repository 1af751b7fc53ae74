#pragma once

#include <bit>
#include <string>
#include <vector>

#include "ainode/forecasting/calendar/times.h"

namespace ainode {

// A rule that picks one day of each month: a date, moved to the nearest allowed weekday in one
// direction. The last working day is {31, Monday to Friday, back}, and the third Friday is
// {15, Friday, forward}.
struct MonthDay {
  // The month's last day where it has no such day, so 31 stands for month ends. 0 and below are the
  // last days of the month before.
  int day = 1;
  Weekdays weekdays = kEveryDay;
  bool moves_back = false;

  bool operator==(const MonthDay&) const = default;
  // `month` counts from January 1970, and the result from 1970-01-01.
  int64_t in(int64_t month) const;
  // Whether it moves off weekends, and so would off holidays.
  bool keeps_to_working_days() const {
    return weekdays != kEveryDay && std::popcount(weekdays) > 1;
  }
  // For such a rule: where a date that it gives moves to, if `is_holiday` holds for that.
  int64_t move_off(int64_t date, const auto& is_holiday) const {
    while (is_holiday(date) || !has_member(weekdays, weekday_of(date))) date += moves_back ? -1 : 1;
    return date;
  }
  // Such as "day 25 or the working day before", for messages.
  std::string describe() const;
};

// The rules that rents, wages and reports keep to, the plainest first.
std::vector<MonthDay> usual_month_days(Weekdays working_days);

}  // namespace ainode
