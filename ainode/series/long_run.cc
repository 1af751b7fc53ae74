#include "ainode/series/long_run.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "ainode/base/gaps.h"

namespace ainode {
namespace {

// A history as the levels of equal blocks, the last of which ends with it.
struct Blocks {
  std::vector<double> levels;
  double steps = 0;
  // The average change between two values a season apart that the overall slope does not explain.
  double noise = 0;
};

// Gives no levels for a history that is too short for that many blocks, or has too many gaps.
Blocks cut_into_blocks(std::span<const double> history, int64_t season, int64_t count) {
  const int64_t present = std::ranges::count_if(history, is_present);
  if (2 * present < 3 * count || 3 * present < 2 * std::ssize(history)) return {};
  const std::vector<double> values = without_gaps(history);
  const int64_t size = std::ssize(values);
  // A moving average over one season takes that season out.
  const int64_t window = size >= std::max(3 * season, season + count) ? season : 1;
  std::vector<long double> sums = {0};
  for (const double value : values) sums.push_back(sums.back() + (value - values.back()));
  const int64_t length = (size - window + 1) / count;
  Blocks blocks{.steps = static_cast<double>(length)};
  for (int64_t end = size - (count - 1) * length; end <= size; end += length) {
    long double sum = 0;
    for (int64_t i = end; i > end - length; --i) sum += sums[i] - sums[i - window];
    blocks.levels.push_back(static_cast<double>(sum / static_cast<long double>(window * length)));
  }
  const double rise_in_window = (blocks.levels.back() - blocks.levels.front()) *
                                static_cast<double>(window) /
                                static_cast<double>((count - 1) * length);
  for (int64_t i = window; i < size; ++i) {
    blocks.noise += std::abs(values[i] - values[i - window] - rise_in_window) /
                    static_cast<double>(size - window);
  }
  return blocks;
}

// It is steady if the rise from any block to the next is within `tolerance` times the average one,
// and the whole rise stands clear of the noise.
std::optional<Trend> trend_through(std::span<const double> history, int64_t season,
                                   double tolerance) {
  constexpr int64_t kBlocks = 8;
  constexpr double kLeastRiseOverNoise = 2;
  // Even a perfect line does not go on exactly.
  constexpr double kLeastDoubt = 0.05;
  const auto [levels, steps, noise] = cut_into_blocks(history, season, kBlocks);
  if (levels.empty()) return std::nullopt;
  const double rise = levels.back() - levels.front();
  if (!std::isfinite(rise) || std::abs(rise) <= kLeastRiseOverNoise * noise) return std::nullopt;
  const double average = rise / (kBlocks - 1);
  double squares = 0;
  for (size_t block = 1; block < levels.size(); ++block) {
    const double ratio = (levels[block] - levels[block - 1]) / average;
    if (ratio < 1 / tolerance || ratio > tolerance) return std::nullopt;
    squares += (ratio - 1) * (ratio - 1) / (kBlocks - 1);
  }
  // The pace of the latest half says more about the future.
  constexpr int64_t kLatest = kBlocks / 2;
  return Trend{.slope = (levels.back() - levels[kBlocks - 1 - kLatest]) / kLatest / steps,
               .deviation = std::abs(average) / steps * std::hypot(std::sqrt(squares), kLeastDoubt),
               .steps = std::ssize(history)};
}

}  // namespace

void Trend::remove_from(std::span<double> history) const {
  for (int64_t age = 0; age < std::ssize(history); ++age) {
    history[history.size() - 1 - age] += slope * static_cast<double>(std::min(age, steps - 1));
  }
}

std::optional<Trend> find_steady_trend(std::span<const double> history, int64_t season) {
  if (const std::optional<Trend> whole = trend_through(history, season, 2.5)) return whole;
  // Half a history may be the rising side of a slow cycle, so it has to be straighter.
  return trend_through(history.last(history.size() / 2), season, 1.5);
}

double wander_per_step(std::span<const double> history, int64_t season) {
  constexpr size_t kBlocks = 16;
  const Blocks blocks = cut_into_blocks(history, season, kBlocks);
  if (blocks.levels.empty()) return 0;
  // A random walk moves further the longer it has. Noise and cycles do not, so the lag at which the
  // level has moved least for its time is the one that they disturb least.
  double least = HUGE_VAL;
  for (size_t lag = 1; lag <= kBlocks / 2; ++lag) {
    double root_of_squares = 0;
    for (size_t block = lag; block < kBlocks; ++block) {
      root_of_squares =
          std::hypot(root_of_squares, blocks.levels[block] - blocks.levels[block - lag]);
    }
    // The averages of two blocks of a walk are a third of a block nearer than their centres.
    const double steps = blocks.steps * (static_cast<double>(lag) - 1.0 / 3);
    least =
        std::min(least, root_of_squares / std::sqrt(steps * static_cast<double>(kBlocks - lag)));
  }
  return std::isfinite(least) ? least : 0;
}

}  // namespace ainode
