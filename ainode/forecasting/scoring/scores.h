#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

// How well forecasts did; docs/sql.md has the formulas. NaN stands for NULL.
namespace ainode {

inline constexpr std::array kDeciles = {0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9};

// As Scores in thrift/ainode.thrift.
struct Scores {
  int64_t windows = 0;
  int64_t points = 0;
  double sum_abs_actual = NAN;
  double mae = NAN;
  double rmse = NAN;
  double mase = NAN;
  double wape = NAN;
  double wql = NAN;
  double bias = NAN;
  double coverage = NAN;
  double baseline_mase = NAN;
  double sum_abs_error = NAN;
  double sum_quantile_loss = NAN;
  double mape = NAN;
  double mean_bias = NAN;
  double rmsse = NAN;
};

// How much a history changes over one season, which the scaled errors are measured against.
struct ErrorScale {
  double mean_absolute = NAN;
  double root_mean_square = NAN;
};

// What a window's errors are measured against.
struct Yardstick {
  // What seasonal-naive forecasts at each step after the cut-off.
  std::vector<double> baseline;
  ErrorScale scale;
};

// An entry for each step, or for `deciles` nine.
struct ScoredWindow {
  std::span<const double> actual;
  std::span<const double> forecast;
  std::span<const double> mean;
  std::span<const double> lower;
  std::span<const double> upper;
  std::span<const double> deciles;
  std::span<const double> baseline;
  ErrorScale scale;
};

// Steps with no actual are left out, and so are windows that have only such steps.
Scores score_windows(std::span<const ScoredWindow> windows);

// A note for each reason why the scores leave out some of all `count` windows. Those that are not
// among `scored` have no forecast, and `last_refusal` is the status and message of the last.
std::vector<std::string> describe_unscored(std::span<const ScoredWindow> scored, size_t count,
                                           std::string_view last_refusal);

// Adds up the changes of a history over one lag, which give its ErrorScale.
struct Changes {
  // Pairs in which either value is missing are left out.
  void add(std::span<const double> earlier, std::span<const double> later);
  void add(const Changes& other);
  // NaN without a pair.
  ErrorScale scale() const;

  long double sum_absolute = 0;
  long double sum_squared = 0;
  int64_t count = 0;
};

// The distance of `actual` from `expected`, signed, where the edge of the band on that side is 1.
double anomaly_score(double actual, double expected, double lower, double upper);

}  // namespace ainode
