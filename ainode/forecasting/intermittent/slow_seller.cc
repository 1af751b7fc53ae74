#include "ainode/forecasting/intermittent/slow_seller.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "ainode/common/base/gaps.h"
#include "ainode/forecasting/intermittent/counts.h"

namespace ainode::intermittent {
namespace {

// Backtests three simple rules one step ahead, over the whole history: a level that moves slowly,
// one that follows the latest values, and the slow one with a season. Returns whether either of the
// last two beats the first by more than chance would.
bool has_pattern(std::span<const double> history, int64_t season, double mean) {
  constexpr double kSlowAlpha = 0.1;
  constexpr double kQuickAlpha = 0.6;
  // Each is twice the logarithm of a likelihood ratio. IMAPA follows a mild change of level itself.
  constexpr double kEvidenceOfSeason = 10;
  constexpr double kEvidenceOfChange = 20;
  struct Point {
    double offset = 0;
    double count = 0;
  };
  std::vector<Point> points(std::min<size_t>(season, history.size()));
  double slow = mean;
  double quick = mean;
  double slow_squares = 0;
  double quick_squares = 0;
  double seasonal_squares = 0;
  double count = 0;
  for (size_t step = 0; step < history.size(); ++step) {
    const double value = history[step];
    if (!is_present(value)) continue;
    Point& point = points[step % points.size()];
    const double seasonal_error = value - slow - point.offset;
    slow_squares += std::pow(value - slow, 2);
    quick_squares += std::pow(value - quick, 2);
    seasonal_squares += std::pow(seasonal_error, 2);
    ++count;
    point.offset += seasonal_error * std::max(1 / (++point.count + 1), kSlowAlpha / 2);
    slow += kSlowAlpha * (value - slow);
    quick += kQuickAlpha * (value - quick);
  }
  const auto evidence = [&](double squares) { return count * std::log(slow_squares / squares); };
  return evidence(quick_squares) > kEvidenceOfChange ||
         (season > 1 && evidence(seasonal_squares) > kEvidenceOfSeason);
}

// As a shop has on the day that it is closed.
bool has_idle_point(std::span<const double> history, int64_t season, double zeros) {
  constexpr double kMostChance = 1e-4;
  for (size_t point = 0; season > 1 && point < std::min<size_t>(season, history.size()); ++point) {
    // That of seeing such a point anywhere in the season, if sales came at random.
    auto chance = static_cast<double>(season);
    for (size_t step = point; step < history.size(); step += season) {
      if (is_present(history[step])) chance *= history[step] == 0 ? zeros : NAN;
    }
    if (chance < kMostChance) return true;
  }
  return false;
}

// As a standing order or a monthly bill does, whatever its period.
bool comes_regularly(Demand demand) {
  constexpr size_t kFewestIntervals = 4;
  // Of the variance that the intervals between random sales would have.
  constexpr double kMostShare = 0.05;
  std::vector<double> intervals;
  const auto is_sale = [](double value) { return value > 0; };
  double steps = 0;
  for (const double value : Demand(std::ranges::find_if(demand, is_sale) + 1, demand.end())) {
    ++steps;
    if (is_sale(value)) intervals.push_back(std::exchange(steps, 0));
  }
  if (intervals.size() < kFewestIntervals) return false;
  const Counts spread = counts_in(intervals);
  return spread.dispersion < kMostShare * (spread.mean - 1);
}

}  // namespace

bool is_intermittent(std::span<const double> history) {
  constexpr double kLeastInterval = 1.32;
  const auto count = static_cast<double>(std::ranges::count_if(history, is_present));
  return count > kLeastInterval * (count - static_cast<double>(std::ranges::count(history, 0)));
}

bool is_slow_seller(std::span<const double> history, int64_t season) {
  constexpr size_t kFewestSteps = 12;
  constexpr double kMostErrorInZeros = 0.25;
  if (!is_intermittent(history)) return false;
  const std::vector<double> demand = present_values(history);
  const auto is_count = [](double value) { return value >= 0 && value == std::floor(value); };
  if (demand.size() < kFewestSteps || !std::ranges::all_of(demand, is_count)) return false;
  const double zeros =
      static_cast<double>(std::ranges::count(demand, 0)) / static_cast<double>(demand.size());
  if (zeros == 1) return true;
  const Counts counts = counts_in(demand);
  // Sales that are all large and alike have far more zeros than any negative binomial.
  return std::abs(counts.chance_of_zero() - zeros) < kMostErrorInZeros &&
         !comes_regularly(demand) && !has_idle_point(history, season, zeros) &&
         !has_pattern(history, season, counts.mean);
}

}  // namespace ainode::intermittent
