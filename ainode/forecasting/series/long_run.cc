#include "ainode/forecasting/series/long_run.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "ainode/common/base/gaps.h"

namespace ainode {
namespace {

// A history as the levels of equal blocks, the last of which ends with it.
struct BlockLevels {
  std::vector<double> levels;
  double steps = 0;
  // The average change between two values a season apart that the overall slope does not explain.
  double noise = 0;
  // The season, or 1 if the history is too short to take it out.
  int64_t window = 1;
};

int64_t longest_gap(std::span<const double> history) {
  int64_t longest = 0;
  int64_t gap = 0;
  for (const double value : history) {
    gap = is_present(value) ? 0 : gap + 1;
    longest = std::max(longest, gap);
  }
  return longest;
}

// Gives no levels for a history that is too short for that many blocks, or has a gap as long as
// one.
BlockLevels cut_into_blocks(std::span<const double> history, int64_t season, int64_t count) {
  const int64_t present = std::ranges::count_if(history, is_present);
  if (2 * present < 3 * count || longest_gap(history) * count > std::ssize(history)) return {};
  const std::vector<double> values = without_gaps(history);
  const int64_t size = std::ssize(values);
  // A moving average over one season takes that season out.
  const int64_t window = size >= std::max(3 * season, season + count) ? season : 1;
  std::vector<long double> sums = {0};
  sums.reserve(values.size() + 1);
  for (const double value : values) sums.push_back(sums.back() + (value - values.back()));
  const int64_t length = (size - window + 1) / count;
  BlockLevels blocks{.steps = static_cast<double>(length), .window = window};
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

// Whether the latest values have risen as much as usual over `lag` steps. The average of a block
// hides a trend that has only just stopped.
bool keeps_pace(std::span<const double> history, int64_t lag, double slope) {
  const std::vector<double> values = without_gaps(history);
  const double usual = slope * static_cast<double>(lag);
  std::vector<double> misses;
  for (size_t i = lag; i < values.size(); ++i)
    misses.push_back(values[i] - values[i - lag] - usual);
  double average_miss = 0;
  for (const double miss : misses)
    average_miss += std::abs(miss) / static_cast<double>(misses.size());
  const double most = std::max(3 * average_miss, std::abs(usual) / 4);
  // Two of the last three, so that one glitch does not count.
  return std::ranges::count_if(std::span(misses).last(3),
                               [&](double miss) { return std::abs(miss) <= most; }) >= 2;
}

// Whether the last paces fall away one after another, as they do near the top of a slow cycle.
bool is_slowing(std::span<const double> paces) {
  constexpr double kSlow = 0.7;
  return paces.back() < kSlow && std::ranges::is_sorted(paces.last(3), std::greater());
}

// It is steady if the rise from any block to the next is within `tolerance` times the average one,
// and the whole rise stands clear of the noise.
std::optional<Trend> trend_through(std::span<const double> history, int64_t season,
                                   double tolerance) {
  constexpr int64_t kBlocks = 8;
  constexpr double kLeastRiseOverNoise = 2;
  // Even a perfect line does not go on exactly.
  constexpr double kLeastDoubt = 0.03;
  const auto [levels, steps, noise, window] = cut_into_blocks(history, season, kBlocks);
  if (levels.empty()) return std::nullopt;
  const double rise = levels.back() - levels.front();
  if (!std::isfinite(rise) || std::abs(rise) <= kLeastRiseOverNoise * noise) return std::nullopt;
  const double average = rise / (kBlocks - 1);
  std::vector<double> paces;
  double squares = 0;
  for (size_t block = 1; block < levels.size(); ++block) {
    const double pace = paces.emplace_back((levels[block] - levels[block - 1]) / average);
    if (pace < 1 / tolerance || pace > tolerance) return std::nullopt;
    squares += (pace - 1) * (pace - 1) / (kBlocks - 1);
  }
  // The pace of the latest half says more about the future.
  constexpr int64_t kLatest = kBlocks / 2;
  const double slope = (levels.back() - levels[kBlocks - 1 - kLatest]) / kLatest / steps;
  const int64_t lag = window * std::max<int64_t>(1, static_cast<int64_t>(steps) / window);
  if (is_slowing(paces) || !keeps_pace(history, lag, slope)) return std::nullopt;
  return Trend{.slope = slope,
               .deviation = std::abs(average) / steps * std::hypot(std::sqrt(squares), kLeastDoubt),
               .steps = std::ssize(history)};
}

// A part of the history may be one side of a slow cycle. So it has to be straighter, and to have
// gone beyond all earlier values.
std::optional<Trend> trend_through_last(std::span<const double> history, size_t count,
                                        int64_t season) {
  const std::optional<Trend> trend = trend_through(history.last(count), season, 1.5);
  if (!trend) return std::nullopt;
  const auto furthest = [&](std::span<const double> values) {
    double most = -HUGE_VAL;
    for (const double value : values) most = std::fmax(most, trend->slope > 0 ? value : -value);
    return most;
  };
  const double new_ground =
      furthest(history.last(count)) - furthest(history.first(history.size() - count));
  return new_ground > std::abs(trend->slope) * static_cast<double>(count) / 4 ? trend
                                                                              : std::nullopt;
}

std::optional<Trend> longest_trend(std::span<const double> history, int64_t season) {
  std::optional<Trend> trend = trend_through(history, season, 2.5);
  if (!trend) trend = trend_through_last(history, history.size() / 2, season);
  return trend ? trend : trend_through_last(history, history.size() / 4, season);
}

}  // namespace

void Trend::remove_from(std::span<double> history) const {
  if (shift) shift->remove_from(history);
  for (int64_t age = 0; age < std::ssize(history); ++age) {
    history[history.size() - 1 - age] += slope * static_cast<double>(std::min(age, steps - 1));
  }
}

double Trend::deviation_after(double ahead) const {
  return deviation * ahead * std::sqrt(1 + ahead / static_cast<double>(steps));
}

std::optional<Trend> find_steady_trend(std::span<const double> history, int64_t season) {
  const std::vector<Jump> jumps = find_jumps(without_gaps(history));
  std::vector<double> smooth(history.begin(), history.end());
  std::optional<Jump> shift;
  for (const Jump& jump : jumps) {
    jump.remove_from(smooth);
    if (jump.is_undone) continue;
    // Shifts that recur are a pattern, as in a total that starts again each month.
    if (shift) return longest_trend(history, season);
    shift = jump;
  }
  std::optional<Trend> trend = longest_trend(smooth, season);
  if (!trend) return jumps.empty() ? trend : longest_trend(history, season);
  trend->shift = shift;
  return trend;
}

double wander_per_step(std::span<const double> history, int64_t season) {
  constexpr size_t kBlocks = 16;
  const BlockLevels blocks = cut_into_blocks(history, season, kBlocks);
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
