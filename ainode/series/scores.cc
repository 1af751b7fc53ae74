#include "ainode/series/scores.h"

#include <algorithm>

#include "ainode/series/series.h"

namespace ainode {
namespace {

// Ignores NaN.
struct Mean {
  double sum = 0;
  double count = 0;

  void add(double number) {
    if (!is_present(number)) return;
    sum += number;
    ++count;
  }
};

// Never infinite.
double ratio(double numerator, double denominator) {
  const double result = numerator / denominator;
  return std::isfinite(result) ? result : NAN;
}

double value_of(const Mean& mean) { return ratio(mean.sum, mean.count); }

// Twice the pinball loss, as a mean over the levels.
double quantile_loss(double actual, std::span<const double> deciles) {
  double sum = 0;
  for (size_t i = 0; i < kDeciles.size(); ++i) {
    const double excess = actual - deciles[i];
    sum += excess * (excess < 0 ? kDeciles.at(i) - 1 : kDeciles.at(i));
  }
  return 2 * sum / kDeciles.size();
}

}  // namespace

Scores score_windows(std::span<const ScoredWindow> windows) {
  Scores scores;
  Mean size;
  Mean absolute;
  Mean signed_error;
  Mean scaled;
  Mean scaled_baseline;
  Mean covered;
  // Wide enough for the square of any double.
  long double squares = 0;
  double loss = 0;
  for (const ScoredWindow& window : windows) {
    scores.windows += std::ranges::any_of(window.actual, is_present) ? 1 : 0;
    for (size_t step = 0; step < window.actual.size(); ++step) {
      const double actual = window.actual[step];
      if (!is_present(actual)) continue;
      const double error = window.forecast[step] - actual;
      ++scores.points;
      size.add(std::abs(actual));
      absolute.add(std::abs(error));
      signed_error.add(error);
      squares += static_cast<long double>(error) * error;
      scaled.add(ratio(std::abs(error), window.scale));
      scaled_baseline.add(ratio(std::abs(window.baseline[step] - actual), window.scale));
      loss += quantile_loss(actual, window.deciles.subspan(step * kDeciles.size()));
      if (is_present(window.lower[step])) {
        covered.add(window.lower[step] <= actual && actual <= window.upper[step] ? 1 : 0);
      }
    }
  }
  if (scores.points == 0) return scores;
  scores.sum_abs_actual = ratio(size.sum, 1);
  scores.mae = value_of(absolute);
  scores.rmse = ratio(static_cast<double>(std::sqrt(squares / size.count)), 1);
  scores.mase = value_of(scaled);
  scores.wape = ratio(absolute.sum, size.sum);
  scores.wql = ratio(loss, size.sum);
  scores.bias = value_of(signed_error);
  scores.coverage = value_of(covered);
  scores.baseline_mase = value_of(scaled_baseline);
  return scores;
}

double mase_scale(std::span<const double> history, int64_t season) {
  Mean change;
  for (const int64_t lag : {season, int64_t{1}}) {
    for (int64_t i = lag; i < std::ssize(history); ++i)
      change.add(std::abs(history[i] - history[i - lag]));
    if (change.count > 0) break;
  }
  return value_of(change);
}

double anomaly_score(double actual, double expected, double lower, double upper) {
  const double reach = actual > expected ? upper - expected : expected - lower;
  if (!is_present(reach)) return NAN;
  if (actual == expected) return 0;
  // After a constant history the band has no width. Any change but rounding is then far outside.
  constexpr double kRounding = 1e-14;
  const double least = kRounding * std::max(std::abs(actual), std::abs(expected));
  return ratio(actual - expected, std::max(reach, least));
}

}  // namespace ainode
