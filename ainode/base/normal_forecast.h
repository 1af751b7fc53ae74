#pragma once

#include <cstdint>
#include <vector>

namespace ainode {

// The most history that a baseline, or the scale of MASE, reads.
inline constexpr int64_t kBaselineContext = int64_t{1} << 18;

// A normal distribution for each step.
struct NormalForecast {
  std::vector<double> centres;
  // NaN where the history is too short to tell.
  std::vector<double> deviations;
};

}  // namespace ainode
