#pragma once

#include <span>
#include <vector>

#include "ainode/forecasting/calendar/month_day.h"
#include "ainode/forecasting/series/regular_series.h"

// Months differ in length, so a model that counts steps puts the rent of the 1st on the 3rd after a
// February. Such days are taken out of what the model reads, and added to its forecast by date.
namespace ainode {

struct DayEffect {
  MonthDay day;
  // How much that day has lately differed from the same weekday around it, and how much that
  // varies.
  double size = 0;
  double deviation = 0;
  // Where it falls in the horizon, counted from 0.
  std::vector<int64_t> steps;
};

// Finds the days that stand out in nearly every month, and gives them an ordinary day's value in
// `history`, which is the last steps of `series`. Only daily series have any.
std::vector<DayEffect> take_day_effects(const RegularSeries& series, std::span<double> history);

}  // namespace ainode
