#include "ainode/forecasting/distributions/mean_guard.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "ainode/common/base/gaps.h"

namespace ainode {
namespace {

// Eight weeks of days.
constexpr size_t kLevelValues = 56;
// With this many values, the model and the history's own level count the same.
constexpr double kEvenValues = 60;
// A history is fully spiky if its deviation is this share of its level.
constexpr double kSpikyVariation = 0.7;

// Sums and extremes are taken in this many interleaved parts, which the processor works on at once.
constexpr size_t kLanes = 4;
using Lanes = std::array<double, kLanes>;

void for_each_lane(std::span<const double> values, const auto& take) {
  size_t i = 0;
  for (; i + kLanes <= values.size(); i += kLanes) {
    for (size_t lane = 0; lane < kLanes; ++lane) take(lane, values[i + lane]);
  }
  for (; i < values.size(); ++i) take(0, values[i]);
}

Bounds range_of(std::span<const double> values) {
  Lanes lowest{HUGE_VAL, HUGE_VAL, HUGE_VAL, HUGE_VAL};
  Lanes highest{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
  for_each_lane(values, [&](size_t lane, double value) {
    lowest[lane] = value < lowest[lane] ? value : lowest[lane];
    highest[lane] = value > highest[lane] ? value : highest[lane];
  });
  return {std::ranges::min(lowest), std::ranges::max(highest)};
}

// The deviation is that of a sample. `values` have no gaps.
Moments sample_moments(std::span<const double> values, const Bounds& within) {
  const double range = within.highest - within.lowest;
  if (range == 0 || !std::isfinite(range)) return {values.back(), range};
  Lanes sums{};
  Lanes squares{};
  for_each_lane(values, [&](size_t lane, double value) {
    const double share = (value - within.lowest) / range;
    sums[lane] += share;
    squares[lane] += share * share;
  });
  const auto count = static_cast<double>(values.size());
  const double sum = std::reduce(sums.begin(), sums.end());
  return {
      within.lowest + range * sum / count,
      range *
          std::sqrt(std::max(std::reduce(squares.begin(), squares.end()) - sum * sum / count, 0.0) /
                    (count - 1))};
}

// From 1 for noise around a level, to 0 for values that move smoothly, by a trend, a shift or a
// long season. It goes by von Neumann's ratio, which is 2 for noise and near 0 for a line.
double noisiness(std::span<const double> values, double deviation) {
  constexpr double kSmooth = 0.4;
  constexpr double kNoisy = 0.8;
  if (deviation == 0 || !std::isfinite(deviation)) return 0;
  double ratio = 0;
  for (size_t i = 1; i < values.size(); ++i) {
    const double change = (values[i] - values[i - 1]) / deviation;
    ratio += change * change / static_cast<double>(values.size() - 1);
  }
  return std::clamp((ratio - kSmooth) / (kNoisy - kSmooth), 0.0, 1.0);
}

// One value that dwarfs all others is more likely an accident than a part of demand, so it counts
// only as a high one. Where most values are 0, it is an order like any other.
// `range` is that of the values, before and after.
void cap_lone_spike(std::span<double> values, Bounds& range) {
  constexpr size_t kFewestToJudge = 7;
  constexpr double kMostRangesAbove = 3;
  if (values.size() < kFewestToJudge) return;
  double& spike = *std::ranges::find(values, range.highest);
  spike = range.lowest;
  const double second = range_of(values).highest;
  const double cap = second + kMostRangesAbove * std::max(second - range.lowest, std::abs(second));
  spike = range.highest;
  if (cap < spike && 2 * std::ranges::count(values, 0) < std::ssize(values))
    spike = range.highest = cap;
}

}  // namespace

MeanGuard::MeanGuard(std::span<const double> history) {
  std::vector<double> values = present_values(history);
  Bounds range = range_of(values);
  cap_lone_spike(values, range);
  const auto latest = std::span(values).last(std::min(values.size(), kLevelValues));
  const Moments recent = sample_moments(latest, range_of(latest));
  const double variation = recent.deviation / std::abs(recent.mean) / kSpikyVariation;
  const double spikiness = variation < 1 ? variation * variation : 1;
  // A smooth series may grow out of its past range, so there the model gets more room.
  widest_ = (2 - spikiness) * std::max(sample_moments(values, range).deviation, recent.deviation);
  level_ = recent.mean;
  level_error_ = recent.deviation / std::sqrt(static_cast<double>(latest.size()));
  const double length = static_cast<double>(values.size()) / kEvenValues;
  trust_in_level_ = spikiness * noisiness(latest, recent.deviation) / (1 + length * length);
}

double MeanGuard::safe_mean(double median, const Moments& model) const {
  // A tail that is wider than anything in the history moves the mean only as far as it would at the
  // history's own width.
  const double mean = model.deviation > widest_
                          ? std::lerp(median, model.mean, widest_ / model.deviation)
                          : model.mean;
  if (trust_in_level_ == 0) return mean;
  // A median that stands clear of the level is a pattern that the model has found, such as a busy
  // Saturday or a promotion, and the level knows nothing of it.
  const double distance = (median - level_) / (model.deviation + level_error_);
  const double square = distance * distance;
  return std::lerp(mean, level_, trust_in_level_ / (1 + square * square));
}

}  // namespace ainode
