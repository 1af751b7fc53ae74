#pragma once

#include <array>
#include <span>
#include <vector>

#include "ainode/forecasting/distributions/forecast.h"

namespace ainode {

// The whole distribution of one step, as its quantiles at evenly spaced normal scores from -3 to 3.
// It is read from a Forecast whose last levels are `levels()`.
class Shape {
 public:
  static constexpr size_t kLevels = 25;
  static const std::array<double, kLevels>& levels();

  Shape(const Forecast& forecast, size_t step);

  // False where the forecast is only a point. The methods below then give NaN.
  bool is_known() const { return !std::isnan(quantiles_.front()); }
  // The quantile at a normal score.
  double value_at(double score) const;
  // The mean normal score of the outcomes from `low` to `high`. One value, such as 0, can stand for
  // many outcomes.
  double score_of(double low, double high) const;
  double deviation() const;

 private:
  static constexpr double kMostScore = 3;
  static constexpr double kSpacing = 2 * kMostScore / (kLevels - 1);

  // `above` is the index of the first quantile that counts as above `value`.
  double score_before(size_t above, double value) const;

  std::array<double, kLevels> quantiles_{};
};

inline double Shape::value_at(double score) const {
  const double place = std::clamp((score + kMostScore) / kSpacing, 0.0, kLevels - 1.0);
  const size_t below = std::min(static_cast<size_t>(place), kLevels - 2);
  return quantiles_[below] +
         (place - static_cast<double>(below)) * (quantiles_[below + 1] - quantiles_[below]);
}

}  // namespace ainode
