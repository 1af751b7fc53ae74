#include "ainode/worker/models/scaling.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include "ainode/common/base/gaps.h"

namespace ainode {

Scaling scaling_of(std::span<const double> values, double constant_deviation) {
  auto observed = values | std::views::filter(is_present);
  if (observed.empty()) return {};
  const auto [lowest, highest] = std::ranges::minmax(observed);
  // Tested on the values themselves, because a mean can round.
  if (lowest == highest) return {lowest, constant_deviation};

  // In units of the range, so that no square overflows or vanishes.
  const double range = highest - lowest;
  const auto count = static_cast<double>(std::ranges::distance(observed));
  double mean = 0;
  for (const double value : observed) mean += (value - lowest) / range;
  mean /= count;
  double squares = 0;
  for (const double value : observed) {
    const double distance = (value - lowest) / range - mean;
    squares += distance * distance;
  }
  return {lowest + mean * range, std::sqrt(squares / count) * range};
}

}  // namespace ainode
