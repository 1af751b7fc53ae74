#include "ainode/forecasting/distributions/running_totals.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>

#include "ainode/forecasting/distributions/quantiles.h"
#include "ainode/forecasting/distributions/shape.h"

namespace ainode {
namespace {

// Each path has a mirror image, so that the median of a symmetric total is exact.
constexpr size_t kPathPairs = 1024;
constexpr size_t kPaths = 2 * kPathPairs;

// Orders of the same evenly spread normal scores.
const std::vector<std::vector<float>>& shuffled_scores() {
  static const std::vector<std::vector<float>> all = [] {
    std::vector<float> scores(kPathPairs);
    for (size_t i = 0; i < kPathPairs; ++i)
      scores[i] = static_cast<float>(normal_quantile((static_cast<double>(i) + 0.5) / kPathPairs));
    std::vector orders(256, scores);
    // NOLINTNEXTLINE(bugprone-random-generator-seed): the same input must give the same totals.
    std::mt19937 random(1);
    for (std::vector<float>& order : orders) std::ranges::shuffle(order, random);
    return orders;
  }();
  return all;
}

// A normal score for each pair of paths. Those of different `draw`s are independent.
double drawn_score(std::span<const std::vector<float>> orders, size_t draw, size_t pair) {
  return orders[draw % orders.size()][(pair + draw / orders.size()) % kPathPairs];
}

// A path's score at a step has a part that all its steps share, and a part that fades.
struct Copula {
  // The share of the variance that is in the first part.
  double shared = 0;
  // The correlation of the second part from one step to the next.
  double persistence = 0;
};

double overall_correlation(const Copula& copula, size_t steps) {
  double sum = 0;
  double pairs = 0;
  double fading = 1;
  for (size_t lag = 1; lag < steps; ++lag) {
    fading *= copula.persistence;
    sum += static_cast<double>(steps - lag) * fading;
    pairs += static_cast<double>(steps - lag);
  }
  return std::lerp(copula.shared, 1, sum / pairs);
}

// It has both correlations of `dependence`, as nearly as it can.
Copula fit_copula(const Dependence& dependence, size_t steps) {
  const double adjacent = std::min(dependence.adjacent, 0.99);
  if (steps <= 2 || adjacent <= dependence.overall) return {dependence.overall};
  Copula copula;
  double change = adjacent / 2;
  for (int round = 0; round < 16; ++round, change /= 2) {
    const bool is_too_high = round == 0 || overall_correlation(copula, steps) > dependence.overall;
    copula.persistence += is_too_high ? change : -change;
    copula.shared = (adjacent - copula.persistence) / (1 - copula.persistence);
  }
  return copula;
}

// A model's far tail can put the mean of the draws well above the forecast's, and a long total
// would then be too high at every level. So the upper half is drawn in first.
void move_mean(std::span<double> values, double mean, double median) {
  double up_to_median = 0;
  double above = 0;
  for (const double value : values) {
    up_to_median += std::min(value, median) / kPaths;
    above += std::max(value - median, 0.0) / kPaths;
  }
  const double factor = above > 0 ? std::clamp((mean - up_to_median) / above, 0.0, 1.0) : 1;
  const double shift = mean - up_to_median - factor * above;
  for (double& value : values)
    value = std::min(value, median) + factor * std::max(value - median, 0.0) + shift;
}

class Paths {
 public:
  explicit Paths(const Copula& copula) : copula_(copula) {}

  void add_step(const Shape& shape, double mean) {
    const std::span orders = shuffled_scores();
    const double kept = steps_++ == 0 ? 0 : copula_.persistence;
    const double fresh = std::sqrt(1 - kept * kept);
    const double shared = std::sqrt(copula_.shared);
    const double own = std::sqrt(1 - copula_.shared);
    for (size_t pair = 0; pair < kPathPairs; ++pair) {
      fading_[pair] = kept * fading_[pair] + fresh * drawn_score(orders, steps_, pair);
      const double score = shared * drawn_score(orders, 0, pair) + own * fading_[pair];
      scratch_[2 * pair] = shape.value_at(score);
      scratch_[2 * pair + 1] = shape.value_at(-score);
    }
    move_mean(scratch_, mean, shape.value_at(0));
    for (size_t path = 0; path < kPaths; ++path) totals_[path] += scratch_[path];
  }

  // Of the totals so far, or NaN if one has overflowed. `levels` ascend.
  std::vector<double> quantiles(std::span<const double> levels) {
    std::vector<double> found(levels.size(), NAN);
    if (!std::ranges::all_of(totals_, [](double total) { return std::isfinite(total); }))
      return found;
    scratch_ = totals_;
    auto unsorted = scratch_.begin();
    for (size_t i = 0; i < levels.size(); ++i) {
      const double place = levels[i] * (kPaths - 1);
      const auto below = scratch_.begin() + static_cast<int64_t>(place);
      std::nth_element(unsorted, below, scratch_.end());
      const double next =
          *std::min_element(std::min(below + 1, scratch_.end() - 1), scratch_.end());
      found[i] = std::lerp(*below, next, place - std::floor(place));
      unsorted = below;
    }
    return found;
  }

 private:
  const Copula copula_;
  size_t steps_ = 0;
  std::vector<double> fading_ = std::vector<double>(kPathPairs);
  std::vector<double> totals_ = std::vector<double>(kPaths);
  std::vector<double> scratch_ = std::vector<double>(kPaths);
};

}  // namespace

Forecast running_totals(const Forecast& steps, std::span<const double> levels,
                        const Dependence& dependence) {
  Forecast totals = steps;
  totals.quantiles.resize(levels.size());
  // This is all that there is to do for a forecast that is only a point.
  std::partial_sum(totals.mean.begin(), totals.mean.end(), totals.mean.begin());
  for (std::vector<double>& line : totals.quantiles)
    std::partial_sum(line.begin(), line.end(), line.begin());

  std::vector<double> ascending(levels.begin(), levels.end());
  std::ranges::sort(ascending);
  Paths paths(fit_copula(dependence, steps.mean.size()));
  for (size_t step = 0; step < steps.mean.size(); ++step) {
    const Shape shape(steps, step);
    if (!shape.is_known()) break;
    paths.add_step(shape, steps.mean[step]);
    // The first step is its own total, and needs no draws.
    if (step == 0) continue;
    const std::vector<double> found = paths.quantiles(ascending);
    for (size_t i = 0; i < levels.size(); ++i)
      totals.quantiles[i][step] =
          found[std::ranges::lower_bound(ascending, levels[i]) - ascending.begin()];
  }
  return totals;
}

}  // namespace ainode
