#include "ainode/classical/differencing.h"

#include "ainode/classical/seasons.h"
#include "ainode/classical/statistics.h"

namespace ainode::classical {
namespace {

// The threshold is that of Wang, Smith and Hyndman's measure in R's forecast package.
bool has_strong_season(Values values, int64_t season) {
  const Decomposition parts(values, season);
  std::vector<double> rest(values.size());
  for (size_t i = 0; i < rest.size(); ++i) rest[i] = values[i] - parts.trend[i];
  const double with_season = variance_of(rest);
  for (size_t i = 0; i < rest.size(); ++i) rest[i] -= parts.seasonal[i];
  return with_season > 1e-6 * variance_of(values) && 1 - variance_of(rest) / with_season > 0.64;
}

bool wanders(Values values) {
  const auto count = static_cast<double>(values.size());
  const double mean = mean_of(values);
  double long_run_variance = autocovariance(values, mean, 0);
  if (long_run_variance <= kLeastVariance) return false;
  const auto lags = static_cast<size_t>(3 * std::sqrt(count) / 13);
  for (size_t lag = 1; lag <= lags; ++lag) {
    const double weight = 1 - static_cast<double>(lag) / static_cast<double>(lags + 1);
    long_run_variance += 2 * weight * autocovariance(values, mean, lag);
  }
  double sum = 0;
  double squares = 0;
  for (const double value : values) {
    sum += value - mean;
    squares += sum * sum;
  }
  return squares / (count * count) > 0.463 * long_run_variance;
}

}  // namespace

Differencing::Differencing(Values history, int64_t season)
    : values(history.begin(), history.end()) {
  const auto difference = [&](int64_t lag) {
    values = differences(values, lag);
    polynomial = multiply(polynomial, spread({1, -1}, lag));
    ++count;
  };
  if (season > 1 && has_strong_season(values, season)) difference(season);
  for (int plain = 0; plain < 2 && wanders(values); ++plain) difference(1);
}

}  // namespace ainode::classical
