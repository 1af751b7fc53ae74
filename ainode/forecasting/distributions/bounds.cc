#include "ainode/forecasting/distributions/bounds.h"

#include "ainode/common/base/gaps.h"
#include "ainode/common/base/vectorised.h"
#include "ainode/forecasting/distributions/quantiles.h"

namespace ainode {

AINODE_VECTORISED Support find_support(std::span<const double> history, bool are_sums) {
  // Fewer rises, or a shorter run, are as likely chance or the first orders of a new product.
  constexpr int64_t kFewestRises = 3;
  constexpr int64_t kShortestRun = 7;
  constexpr int64_t kValuesPerZero = 20;
  int64_t count = 0;
  int64_t zeros = 0;
  int64_t negatives = 0;
  for (const double value : history) {
    count += is_present(value) ? 1 : 0;
    zeros += value == 0 ? 1 : 0;
    negatives += value < 0 ? 1 : 0;
  }
  const bool has_negative = negatives > 0;
  const bool has_fraction =
      std::ranges::any_of(history, [](double value) { return value > std::floor(value); });
  int64_t rises = 0;
  // The values from the first rise on.
  int64_t run = 0;
  bool has_fall = false;
  double last = NAN;
  for (size_t i = 0; i < history.size() && !has_fall; ++i) {
    if (!is_present(history[i])) continue;
    rises += history[i] > last ? 1 : 0;
    run += rises > 0 ? 1 : 0;
    has_fall = history[i] < last;
    last = history[i];
  }
  const bool is_often_zero = zeros * kValuesPerZero >= count;
  return {.stops_at_zero = !has_negative && (!has_fraction || is_often_zero || are_sums),
          .is_often_zero = is_often_zero,
          .never_falls = !are_sums && !has_fall && rises >= kFewestRises && run >= kShortestRun,
          .last_value = last};
}

double normal_mean_within(double centre, double deviation, const Bounds& bounds) {
  // The expected distance by which an outcome passes a bound, on the side away from the centre.
  const auto overshoot = [&](double bound) {
    // Under one outcome in a thousand lies further out.
    constexpr double kFurthest = 3.1;
    const double z = std::abs(bound - centre) / deviation;
    if (std::isnan(z) || z > kFurthest) return 0.0;
    return deviation * (normal_density(z) - z * normal_tail(z));
  };
  return bounds.clip(centre) + overshoot(bounds.lowest) - overshoot(bounds.highest);
}

}  // namespace ainode
