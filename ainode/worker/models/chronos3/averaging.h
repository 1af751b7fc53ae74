#pragma once

#include <cmath>
#include <memory>
#include <vector>

#include "ainode/worker/models/chronos3/spec.h"
#include "ainode/worker/models/rollout.h"

namespace ainode {

// A Chronos-3 request, with the steps that its package takes around the network by default.
//
// The request is upsampled if it is short, and forecast both as it is and upside down. The answer
// is the average of both forecasts and of each step's repeats. It is never negative if the history
// is not, and it is rounded if the history has only whole numbers.
class Averaging final : public RequestState {
 public:
  Averaging(const Chronos3Spec& spec, const Request& request);

  // The next pass must advance all of these.
  const std::vector<std::unique_ptr<Rollout>>& rollouts() const { return rollouts_; }
  // Takes the steps that the rollouts have forecast since the last call.
  void collect();

 private:
  // What a target's history says about its forecast.
  struct History {
    explicit History(std::span<const double> values);
    double constrain(double value) const;

    // A series that rests on 0 is not like its own negative, and is forecast only as it is.
    bool has_zero_floor() const { return lowest == 0; }

    // Infinite if there are no values.
    double lowest = HUGE_VAL;
    bool is_whole = true;
  };

  int64_t levels_;
  int64_t repeats_;
  std::vector<History> histories_;
  // As it is, and then upside down if any target needs that.
  std::vector<std::unique_ptr<Rollout>> rollouts_;
};

}  // namespace ainode
