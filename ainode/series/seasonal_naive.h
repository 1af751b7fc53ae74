#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace ainode {

// The most history that a baseline, or the scale of MASE, reads.
inline constexpr int64_t kBaselineContext = int64_t{1} << 18;

// A normal distribution for each step.
struct NormalForecast {
  std::vector<double> centres;
  // NaN where the history has one value.
  std::vector<double> deviations;
};

// Repeats the last value at the same point of the season; a season of 1 is the naive forecast. The
// deviation is that of a random walk from season to season. Where the history has no value at that
// point, or none a season apart, the naive forecast's figures stand in. `history` has a value.
NormalForecast seasonal_naive(std::span<const double> history, int64_t season, int64_t horizon);

}  // namespace ainode
