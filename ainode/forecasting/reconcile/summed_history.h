#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace ainode {

// The history of a total, as if all its series had been there throughout. A step up where a shop
// opened would mislead the total's model, and reconciling would pass that error on to the others.
class SummedHistory {
 public:
  // `times` are those of the series that starts first.
  explicit SummedHistory(std::span<const int64_t> times);

  // The first of `values` is present. Gaps, which are NaN, are interpolated.
  void add(std::span<const int64_t> times, std::span<const double> values);

  // The values at the last of the times. Before a series starts, the sum of the others is scaled up
  // by the share that it began with. Steps at which most of the total is missing are left out.
  std::vector<double> like_for_like() const;

 private:
  std::span<const int64_t> times_;
  std::vector<double> sums_;
  // For each step, what the series that start there add over their first few steps.
  std::vector<double> newcomers_;
};

}  // namespace ainode
