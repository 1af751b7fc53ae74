#pragma once

#include <optional>

#include "ainode/forecasting/anomalies/criteria.h"
#include "ainode/forecasting/anomalies/track.h"

namespace ainode {

// Finds values that have stayed the same for longer than the series' values do, as when a sensor
// has died or a cache is no longer refreshed. No forecast shows that for long, since a model soon
// expects the same value again.
class StuckValues {
 public:
  // Both outlive it. It will be asked about each point from `first` on, in turn.
  StuckValues(const Track& track, const Criteria& criteria, size_t first);

  // If the point is stuck: how many times the longest normal run its own run is.
  std::optional<double> score_of(size_t index);
  // The first of the equal values that end with the latest point.
  size_t run_start() const { return run_start_; }

 private:
  bool meets_criteria(size_t index) const;

  const Track& track_;
  const Criteria& criteria_;
  size_t run_start_;
  // Before the run. Empty until the run is long enough to need it.
  std::optional<double> longest_normal_;
};

}  // namespace ainode
