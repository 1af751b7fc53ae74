#pragma once

#include <map>
#include <memory>

#include "ainode/forecasting/scoring/scores.h"
#include "ainode/forecasting/series/regular_series.h"
#include "ainode/node/operations/settings.h"

namespace ainode {

// Finds the Yardstick of each window of one series. The changes within each whole block of steps
// are added up once, so a window of a long series costs little more than one of a short series.
class YardstickFinder {
 public:
  // `settings` outlive it.
  explicit YardstickFinder(const JobSettings& settings) : settings_(settings) {}

  Yardstick yardstick_of(const RegularSeries& history);

 private:
  std::vector<double> baseline_of(const RegularSeries& history, int64_t season) const;
  ErrorScale scale_of(const RegularSeries& history, int64_t season);
  Changes changes_over(const RegularSeries& history, int64_t lag);

  const JobSettings& settings_;
  std::weak_ptr<const GriddedRows> rows_;
  // By lag and first slot.
  std::map<std::pair<int64_t, int64_t>, Changes> blocks_;
};

}  // namespace ainode
