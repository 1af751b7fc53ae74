#pragma once

#include <span>
#include <vector>

#include "ainode/forecasting/calendar/month_day.h"
#include "ainode/forecasting/series/regular_series.h"

// Months differ in length, so a model that counts steps puts the rent of the 1st on the 3rd after a
// February. Such days are taken out of what the model reads, and added to its forecast by date.
namespace ainode {

struct DayEffect {
  // A step of the horizon, counted from 0, that is an ordinary day's value times `scale` plus
  // `size`.
  struct Step {
    int64_t step = 0;
    double scale = 1;
    double size = 0;
  };

  MonthDay day;
  std::vector<Step> steps;
  // How much the effect has varied from month to month.
  double deviation = 0;
};

// Finds the days that stand out in nearly every month, and gives them an ordinary day's value in
// `history`, which is the last steps of `series`. Only daily series have any. `holidays` may be
// null.
std::vector<DayEffect> take_day_effects(const RegularSeries& series, const Holidays* holidays,
                                        std::span<double> history);

}  // namespace ainode
