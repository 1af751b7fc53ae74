#include "ainode/worker/models/scaling.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "ainode/common/base/gaps.h"

namespace ainode {
namespace {

// Sums and extremes are taken in this many interleaved parts, which the processor works on at once.
constexpr size_t kLanes = 8;
using Lanes = std::array<double, kLanes>;

Lanes fold(std::span<const double> values, double start, const auto& combine) {
  Lanes lanes;
  lanes.fill(start);
  size_t i = 0;
  for (; i + kLanes <= values.size(); i += kLanes) {
#pragma GCC unroll kLanes
    for (size_t lane = 0; lane < kLanes; ++lane)
      lanes[lane] = combine(lanes[lane], values[i + lane]);
  }
  for (; i < values.size(); ++i) lanes[0] = combine(lanes[0], values[i]);
  return lanes;
}

double mean_of(std::span<const double> values, const auto& term) {
  const Lanes sums = fold(values, 0, [&](double sum, double value) { return sum + term(value); });
  return std::reduce(sums.begin(), sums.end()) / static_cast<double>(values.size());
}

}  // namespace

Scaling scaling_of(std::span<const double> values, double constant_deviation) {
  std::vector<double> without_missing;
  if (!std::ranges::all_of(values, is_present)) values = without_missing = present_values(values);
  if (values.empty()) return {};
  const double lowest = std::ranges::min(fold(
      values, HUGE_VAL, [](double least, double value) { return value < least ? value : least; }));
  const double highest = std::ranges::max(fold(
      values, -HUGE_VAL, [](double most, double value) { return value > most ? value : most; }));
  // Tested on the values themselves, because a mean can round.
  if (lowest == highest) return {lowest, constant_deviation};

  // In units of the range, so that no square overflows or vanishes.
  const double range = highest - lowest;
  const double mean = mean_of(values, [&](double value) { return (value - lowest) / range; });
  const double variance = mean_of(values, [&](double value) {
    const double distance = (value - lowest) / range - mean;
    return distance * distance;
  });
  return {lowest + mean * range, std::sqrt(variance) * range};
}

}  // namespace ainode
