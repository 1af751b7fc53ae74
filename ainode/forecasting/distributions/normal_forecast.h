#pragma once

#include <vector>

namespace ainode {

// A normal distribution for each step.
struct NormalForecast {
  std::vector<double> centres;
  // NaN where the history is too short to tell.
  std::vector<double> deviations;
};

}  // namespace ainode
