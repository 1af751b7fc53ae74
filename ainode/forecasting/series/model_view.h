#pragma once

#include <optional>
#include <vector>

#include "ainode/forecasting/series/regular_series.h"

namespace ainode {

// A series as a model should read it: on Grid::unbroken, so that the same hour of each day, or the
// same day of each week, is always equally many steps away.
//
// An hour that the clocks skip, or a closed holiday, is a missing value there, and the model
// forecasts a step for it that nobody wants. Of an hour that the clocks repeat, the model reads the
// later values, and one step serves for both times.
class ModelView {
 public:
  // `series` outlives it. No more than the last `reach` steps of the history will be read.
  ModelView(const RegularSeries& series, const SeriesRules& rules, int64_t reach);

  const RegularSeries& series() const { return unbroken_ ? *unbroken_ : given_; }
  // For each step of the given series' horizon, the index of its step in that of series(). Empty
  // if they are the same.
  const std::vector<int64_t>& wanted_steps() const { return wanted_steps_; }

 private:
  const RegularSeries& given_;
  std::optional<RegularSeries> unbroken_;
  std::vector<int64_t> wanted_steps_;
};

}  // namespace ainode
