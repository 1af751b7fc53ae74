#include "ainode/forecasting/calendar/month_day.h"

#include <algorithm>
#include <array>
#include <bit>

#include "ainode/common/base/text.h"
#include "ainode/forecasting/calendar/name_ranges.h"

namespace ainode {

int64_t MonthDay::in(int64_t month) const {
  constexpr int kShortestMonth = 28;
  int64_t date =
      first_day_of(month) + (day <= kShortestMonth ? day : std::min(day, days_in_month(month))) - 1;
  while (weekdays != kEveryDay && !has_member(weekdays, weekday_of(date)))
    date += moves_back ? -1 : 1;
  return date;
}

std::string MonthDay::describe() const {
  constexpr std::array<std::string_view, 5> kOrdinals = {"first", "second", "third", "fourth",
                                                         "last"};
  if (std::has_single_bit(weekdays))
    return formatted("the {} {}", kOrdinals.at((day - 1) / 7), format_weekdays(weekdays));
  if (day < 0) return formatted("{} before the last", counted(-day, "day"));
  std::string date = day == 31 ? "the last day" : formatted("day {}", day);
  if (weekdays == kEveryDay) return date;
  return formatted("{} or the working day {}", date, moves_back ? "before" : "after");
}

std::vector<MonthDay> usual_month_days(Weekdays working_days) {
  std::vector<MonthDay> rules;
  for (const MonthDay& move : {MonthDay{}, {1, working_days, true}, {1, working_days, false}}) {
    for (int day = 31; day >= 1; --day) rules.push_back({day, move.weekdays, move.moves_back});
  }
  for (const int day : {-1, -2, -3, -4}) rules.push_back({day});
  for (unsigned weekday = 0; weekday < 7; ++weekday) {
    for (const int day : {31, 1, 8, 15, 22})
      rules.push_back({day, static_cast<Weekdays>(1U << weekday), day == 31});
  }
  return rules;
}

}  // namespace ainode
