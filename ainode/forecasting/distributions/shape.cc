#include "ainode/forecasting/distributions/shape.h"

#include <algorithm>
#include <cmath>

#include "ainode/forecasting/distributions/quantiles.h"

namespace ainode {

const std::array<double, Shape::kLevels>& Shape::levels() {
  static const std::array<double, kLevels> all = [] {
    std::array<double, kLevels> each{};
    for (size_t i = 0; i < kLevels; ++i)
      each[i] = normal_tail(kMostScore - kSpacing * static_cast<double>(i));
    return each;
  }();
  return all;
}

Shape::Shape(const Forecast& forecast, size_t step) {
  std::ranges::transform(std::span(forecast.quantiles).last(kLevels), quantiles_.begin(),
                         [&](const std::vector<double>& line) { return line[step]; });
}

double Shape::score_before(size_t above, double value) const {
  if (above == 0) return -kMostScore;
  if (above == kLevels) return kMostScore;
  const double share =
      (value - quantiles_[above - 1]) / (quantiles_[above] - quantiles_[above - 1]);
  return (static_cast<double>(above - 1) + share) * kSpacing - kMostScore;
}

double Shape::score_of(double low, double high) const {
  if (!is_known() || std::isnan(low)) return NAN;
  const double first =
      score_before(std::ranges::lower_bound(quantiles_, low) - quantiles_.begin(), low);
  const double last =
      score_before(std::ranges::upper_bound(quantiles_, high) - quantiles_.begin(), high);
  if (last - first < 1e-6) return first;
  return (normal_density(first) - normal_density(last)) / (normal_tail(first) - normal_tail(last));
}

double Shape::deviation() const {
  const double median = quantiles_[kLevels / 2];
  // Squares are taken in this unit, so that none overflows.
  const double unit = std::max(quantiles_.back() - median, median - quantiles_.front());
  if (unit == 0) return 0;
  double sum = 0;
  double squares = 0;
  double share_below = 0;
  for (size_t i = 0; i < kLevels; ++i) {
    const double share_up_to = i + 1 < kLevels ? (levels()[i] + levels()[i + 1]) / 2 : 1;
    const double distance = (quantiles_[i] - median) / unit;
    sum += (share_up_to - share_below) * distance;
    squares += (share_up_to - share_below) * distance * distance;
    share_below = share_up_to;
  }
  return unit * std::sqrt(std::max(squares - sum * sum, 0.0));
}

}  // namespace ainode
