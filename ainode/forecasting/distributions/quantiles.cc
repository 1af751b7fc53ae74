#include "ainode/forecasting/distributions/quantiles.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "ainode/common/base/interpolate.h"

namespace ainode {
namespace {

// How many deviations from the centre a normal distribution's quantile at `level` lies.
double normal_distance(double level) {
  const double tail = std::min(level, 1 - level);
  double low = 0;
  double high = 40;
  for (int halving = 0; halving < 60; ++halving) {
    const double middle = (low + high) / 2;
    (normal_tail(middle) > tail ? low : high) = middle;
  }
  return low;
}

double tail_mean_beyond(double edge_level) {
  const double distance = normal_distance(edge_level);
  return normal_density(distance) / std::min(edge_level, 1 - edge_level) / distance - 1;
}

}  // namespace

double normal_quantile(double level) {
  return level == 0.5 ? 0 : std::copysign(normal_distance(level), level - 0.5);
}

double normal_density(double z) { return std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi); }

double normal_tail(double z) { return std::erfc(z / std::numbers::sqrt2) / 2; }

QuantileReader::QuantileReader(std::vector<double> model_levels,
                               std::span<const double> wanted_levels)
    : model_levels_(std::move(model_levels)),
      low_tail_beyond_(tail_mean_beyond(model_levels_.front())),
      high_tail_beyond_(tail_mean_beyond(model_levels_.back())) {
  // A level that went through float32, or through (1 - 0.8) / 2, still means the model's own.
  constexpr double kSameLevel = 1e-7;
  for (double level : wanted_levels) {
    for (const double own : model_levels_) {
      if (std::abs(level - own) < kSameLevel) level = own;
    }
    const double edge = std::clamp(level, model_levels_.front(), model_levels_.back());
    const auto above = std::upper_bound(model_levels_.begin(), model_levels_.end() - 1, edge);
    wanted_.push_back(
        {.level = level,
         .beyond = level == edge ? 0 : normal_distance(level) / normal_distance(edge) - 1,
         .below = static_cast<size_t>(above - model_levels_.begin() - 1),
         .share = (edge - *(above - 1)) / (*above - *(above - 1))});
  }
}

std::vector<double> QuantileReader::extrapolated_levels() const {
  std::vector<double> levels;
  for (const Wanted& wanted : wanted_) {
    if (wanted.beyond > 0) levels.push_back(wanted.level);
  }
  std::ranges::sort(levels);
  levels.erase(std::ranges::unique(levels).begin(), levels.end());
  return levels;
}

double QuantileReader::read(std::span<double> quantiles, std::span<double> results) const {
  std::ranges::sort(quantiles);
  const double median = interpolate(model_levels_, quantiles, 0.5);
  for (size_t i = 0; i < wanted_.size(); ++i) {
    const Wanted& wanted = wanted_[i];
    const double inside =
        std::lerp(quantiles[wanted.below], quantiles[wanted.below + 1], wanted.share);
    results[i] = inside + wanted.beyond * (inside - median);
  }

  // Summed around the median, so that a large offset costs no precision.
  double excess =
      model_levels_.front() * (1 + low_tail_beyond_) * (quantiles.front() - median) +
      (1 - model_levels_.back()) * (1 + high_tail_beyond_) * (quantiles.back() - median);
  for (size_t i = 1; i < quantiles.size(); ++i) {
    excess += (model_levels_[i] - model_levels_[i - 1]) *
              ((quantiles[i - 1] - median) + (quantiles[i] - median)) / 2;
  }
  return median + excess;
}

}  // namespace ainode
