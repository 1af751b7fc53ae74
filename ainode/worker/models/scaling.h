#pragma once

#include <span>

namespace ainode {

// Standardises a series for a model, and restores its forecast. Models see
// (value - mean) / deviation, worked out in double.
struct Scaling {
  double mean = 0;
  double deviation = 1;

  float apply(double value) const {
    return deviation == 0 ? 0 : static_cast<float>((value - mean) / deviation);
  }
  double restore(float scaled) const { return scaled * deviation + mean; }
};

// The mean and deviation of the values that are not NaN. The deviation is the population's.
Scaling scaling_of(std::span<const double> values, double constant_deviation = 1e-5);

}  // namespace ainode
