#include "ainode/forecasting/classical/differencing.h"

#include "ainode/forecasting/classical/seasons.h"
#include "ainode/forecasting/classical/statistics.h"

namespace ainode::classical {
namespace {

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
