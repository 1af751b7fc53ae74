#include "ainode/forecasting/distributions/mean_guard.h"

#include <algorithm>
#include <cmath>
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

// The deviation is that of a sample. `values` have no gaps.
Moments sample_moments(std::span<const double> values) {
  const auto [lowest, highest] = std::ranges::minmax(values);
  const double range = highest - lowest;
  if (range == 0 || !std::isfinite(range)) return {values.back(), range};
  const auto count = static_cast<double>(values.size());
  double sum = 0;
  double squares = 0;
  for (const double value : values) {
    const double share = (value - lowest) / range;
    sum += share;
    squares += share * share;
  }
  return {lowest + range * sum / count,
          range * std::sqrt(std::max(squares - sum * sum / count, 0.0) / (count - 1))};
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
void cap_lone_spike(std::span<double> values) {
  constexpr size_t kFewestToJudge = 7;
  constexpr double kMostRangesAbove = 3;
  const size_t zeros = std::ranges::count(values, 0);
  if (values.size() < kFewestToJudge || 2 * zeros >= values.size()) return;
  double& spike = *std::ranges::max_element(values);
  const double lowest = std::ranges::min(values);
  const double height = std::exchange(spike, lowest);
  const double second = std::ranges::max(values);
  spike = std::min(height, second + kMostRangesAbove * std::max(second - lowest, std::abs(second)));
}

}  // namespace

MeanGuard::MeanGuard(std::span<const double> history) {
  std::vector<double> values = present_values(history);
  cap_lone_spike(values);
  const auto latest = std::span(values).last(std::min(values.size(), kLevelValues));
  const Moments recent = sample_moments(latest);
  const double variation = recent.deviation / std::abs(recent.mean) / kSpikyVariation;
  const double spikiness = variation < 1 ? variation * variation : 1;
  // A smooth series may grow out of its past range, so there the model gets more room.
  widest_ = (2 - spikiness) * std::max(sample_moments(values).deviation, recent.deviation);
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
