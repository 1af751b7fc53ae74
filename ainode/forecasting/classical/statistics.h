#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "ainode/forecasting/classical/classical.h"

// None of these takes a gap.
namespace ainode::classical {

// Of values within ±1. A smaller one is rounding, and would let that choose between perfect fits.
inline constexpr double kLeastVariance = 1e-28;

inline double mean_of(Values values) {
  // About the first, so that a large offset costs no precision.
  double sum = 0;
  for (const double value : values) sum += value - values.front();
  return values.front() + sum / static_cast<double>(values.size());
}

// Over the count, at any lag.
inline double autocovariance(Values values, double mean, size_t lag) {
  double sum = 0;
  for (size_t i = lag; i < values.size(); ++i) sum += (values[i] - mean) * (values[i - lag] - mean);
  return sum / static_cast<double>(values.size());
}

inline double variance_of(Values values) { return autocovariance(values, mean_of(values), 0); }

inline std::vector<double> differences(Values values, size_t lag) {
  std::vector<double> result(values.size() - lag);
  for (size_t i = 0; i < result.size(); ++i) result[i] = values[i + lag] - values[i];
  return result;
}

// By least squares, through two values or more.
struct Line {
  Line() = default;
  explicit Line(Values values) {
    const auto count = static_cast<double>(values.size());
    const double mean = mean_of(values);
    double place = (1 - count) / 2;
    for (const double value : values) slope += place++ * (value - mean);
    slope /= count * (count * count - 1) / 12;
    start = mean - slope * (count + 1) / 2;
  }

  // One step before the first value.
  double start = 0;
  double slope = 0;
};

// It takes a logarithm only now and then, since that costs more than a step.
class LogProduct {
 public:
  void multiply(double factor) {
    product_ *= factor;
    if (product_ < 1e-100 || product_ > 1e100) log_ += std::log(std::exchange(product_, 1));
  }
  double value() const { return log_ + std::log(product_); }

 private:
  double product_ = 1;
  double log_ = 0;
};

// The mean square of a fit's errors, with more weight on the later ones. Errors grow as a series
// does, so the plain mean would give a growing series too narrow a band.
inline double recent_mean_square(Values errors) {
  const double half_life = std::max(0.15 * static_cast<double>(errors.size()), 12.0);
  const double kept = std::pow(0.5, 1 / half_life);
  double squares = 0;
  double weights = 0;
  for (const double error : errors) {
    squares = kept * squares + error * error;
    weights = kept * weights + 1;
  }
  return std::max(squares / weights, kLeastVariance);
}

// What AICc adds to minus twice a log-likelihood. Infinite where there are too few values.
inline double aicc_penalty(int64_t parameters, int64_t values) {
  if (values <= parameters + 1) return HUGE_VAL;
  return static_cast<double>(2 * parameters * values) /
         static_cast<double>(values - parameters - 1);
}

}  // namespace ainode::classical
