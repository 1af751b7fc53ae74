#pragma once

#include <span>

namespace ainode {

// Models see (value - mean) / deviation, worked out in double.
struct Scaling {
  double mean = 0;
  double deviation = 1;
};

// Of the values that are not NaN. The deviation is the population's, and small for a constant.
Scaling scaling_of(std::span<const double> values);

}  // namespace ainode
