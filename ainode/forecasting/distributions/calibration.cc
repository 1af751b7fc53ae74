#include "ainode/forecasting/distributions/calibration.h"

#include <algorithm>
#include <cmath>

namespace ainode {
namespace {

constexpr double kMostFactor = 4;

}  // namespace

void BandScores::add(const Forecast& forecast, std::span<const double> actual) {
  const size_t before = scores_.size();
  for (size_t step = 0; step < actual.size(); ++step) {
    const double median = forecast.quantiles[0][step];
    const double edge = forecast.quantiles[actual[step] < median ? 1 : 2][step];
    // A band may have no width on that side.
    const double score =
        actual[step] == median ? 0 : std::abs((actual[step] - median) / (edge - median));
    if (!std::isnan(score)) scores_.push_back(std::min(score, kMostFactor));
  }
  if (scores_.size() == before) return;
  ++windows_;
  fewest_steps_ = std::min(fewest_steps_, scores_.size() - before);
}

void BandScores::add(const BandScores& other) {
  scores_.insert(scores_.end(), other.scores_.begin(), other.scores_.end());
  windows_ += other.windows_;
  fewest_steps_ = std::min(fewest_steps_, other.fewest_steps_);
}

double BandScores::factor_for(double level, double expected) const {
  // With this many scores, they count as much as `expected` does.
  constexpr double kScoresForHalf = 4;
  constexpr double kMargin = 2.5;
  constexpr double kMissesToNarrow = 2;
  if (scores_.empty()) return expected;
  const auto count = static_cast<double>(scores_.size());
  // A quantile of few scores holds less than its level of new ones, so a higher one is read. The
  // errors of a window go together, and so count for less than their number.
  const double independent = std::sqrt(count * static_cast<double>(windows_));
  const double place =
      (count - 1) * std::clamp(level + kMargin * (level - 0.5) / independent, 0.0, 1.0);
  std::vector<double> sorted = scores_;
  std::ranges::sort(sorted);
  const double own =
      std::lerp(sorted[static_cast<size_t>(place)], sorted[static_cast<size_t>(std::ceil(place))],
                place - std::floor(place));
  const double ratio = std::clamp(own, 1 / kMostFactor, kMostFactor) / expected;
  double trust = count / (count + kScoresForHalf);
  // That few values missed a band shows it to be too wide only if several should have. Windows that
  // overlap share their actual values, and the shortest window says how many each adds.
  const double expected_misses =
      (1 - level) * static_cast<double>(windows_) * std::sqrt(static_cast<double>(fewest_steps_));
  if (ratio < 1) trust *= std::min(expected_misses / kMissesToNarrow, 1.0);
  return expected * std::pow(ratio, trust);
}

void stretch(Forecast& forecast, double factor) {
  const std::vector<double>& medians = forecast.quantiles.front();
  for (std::vector<double>& line : std::span(forecast.quantiles).subspan(1)) {
    for (size_t step = 0; step < line.size(); ++step) {
      if (const double moved = std::lerp(medians[step], line[step], factor); !std::isinf(moved))
        line[step] = moved;
    }
  }
}

}  // namespace ainode
