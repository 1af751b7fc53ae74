#include "ainode/forecasting/baselines/mean_and_drift.h"

#include <cmath>

#include "ainode/common/base/gaps.h"

namespace ainode {
namespace {

struct RunningMean {
  void add(double number) { value = std::lerp(value, number, 1 / ++count); }

  double value = 0;
  double count = 0;
};

// `root_of_squares` grows by hypot, since squares may overflow or vanish.
double deviation_of(double root_of_squares, double degrees_of_freedom) {
  return degrees_of_freedom > 0 ? root_of_squares / std::sqrt(degrees_of_freedom) : NAN;
}

}  // namespace

NormalForecast seasonal_mean(std::span<const double> history, int64_t season, int64_t horizon) {
  RunningMean overall;
  std::vector<RunningMean> means(season);
  double degrees_of_freedom = 0;
  for (int64_t i = 0; i < std::ssize(history); ++i) {
    if (!is_present(history[i])) continue;
    if (means[i % season].count > 0) ++degrees_of_freedom;
    means[i % season].add(history[i]);
    overall.add(history[i]);
  }
  double spread = 0;
  for (int64_t i = 0; i < std::ssize(history); ++i) {
    if (is_present(history[i])) spread = std::hypot(spread, history[i] - means[i % season].value);
  }
  NormalForecast forecast;
  for (int64_t i = std::ssize(history); i < std::ssize(history) + horizon; ++i) {
    const RunningMean& mean = means[i % season].count > 0 ? means[i % season] : overall;
    forecast.centres.push_back(mean.value);
    forecast.deviations.push_back(deviation_of(spread, degrees_of_freedom) *
                                  std::sqrt(1 + 1 / mean.count));
  }
  return forecast;
}

NormalForecast drift(std::span<const double> history, int64_t horizon) {
  std::vector<int64_t> seen;
  for (int64_t i = 0; i < std::ssize(history); ++i) {
    if (is_present(history[i])) seen.push_back(i);
  }
  const double span = std::fmax(static_cast<double>(seen.back() - seen.front()), 1);
  const double slope = (history[seen.back()] - history[seen.front()]) / span;
  double spread = 0;
  for (size_t i = 1; i < seen.size(); ++i) {
    const auto steps = static_cast<double>(seen[i] - seen[i - 1]);
    const double move = history[seen[i]] - history[seen[i - 1]];
    spread = std::hypot(spread, (move - slope * steps) / std::sqrt(steps));
  }
  const double deviation = deviation_of(spread, static_cast<double>(std::ssize(seen) - 2));
  NormalForecast forecast;
  for (int64_t i = std::ssize(history); i < std::ssize(history) + horizon; ++i) {
    const auto steps = static_cast<double>(i - seen.back());
    forecast.centres.push_back(history[seen.back()] + slope * steps);
    forecast.deviations.push_back(deviation * std::sqrt(steps * (1 + steps / span)));
  }
  return forecast;
}

}  // namespace ainode
