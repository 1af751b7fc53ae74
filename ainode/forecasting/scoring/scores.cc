#include "ainode/forecasting/scoring/scores.h"

#include <algorithm>

#include "ainode/common/base/gaps.h"
#include "ainode/common/base/text.h"

namespace ainode {
namespace {

// Holds the sum, the difference and the square of any doubles.
using Wide = long double;

// NaN in place of what a double cannot hold.
double narrow(Wide number) {
  const auto result = static_cast<double>(number);
  return std::isfinite(result) ? result : NAN;
}

// Leaves out what is NaN or infinite, as a ratio is when its denominator is missing or 0.
struct Mean {
  Wide sum = 0;
  Wide count = 0;

  void add(Wide number) {
    if (!std::isfinite(number)) return;
    sum += number;
    ++count;
  }
  double total() const { return count > 0 ? narrow(sum) : NAN; }
  double value() const { return count > 0 ? narrow(sum / count) : NAN; }
  double root() const { return count > 0 ? narrow(std::sqrt(sum / count)) : NAN; }
};

// Twice the pinball loss, as a mean over the levels.
Wide quantile_loss(Wide actual, std::span<const double> deciles) {
  Wide sum = 0;
  for (size_t i = 0; i < kDeciles.size(); ++i) {
    const Wide excess = actual - deciles[i];
    sum += excess * (excess < 0 ? kDeciles.at(i) - 1 : kDeciles.at(i));
  }
  return 2 * sum / kDeciles.size();
}

// What is added up over the points.
struct Tally {
  void add(const ScoredWindow& window, size_t step) {
    const Wide actual = window.actual[step];
    const Wide error = window.forecast[step] - actual;
    const Wide error_of_mean = window.mean[step] - actual;
    size.add(std::abs(actual));
    absolute.add(std::abs(error));
    signed_error.add(error);
    squared.add(error * error);
    relative.add(std::abs(error / actual));
    scaled.add(std::abs(error) / window.scale.mean_absolute);
    scaled_baseline.add(std::abs(window.baseline[step] - actual) / window.scale.mean_absolute);
    signed_of_mean.add(error_of_mean);
    const Wide scaled_error_of_mean = error_of_mean / window.scale.root_mean_square;
    scaled_squared_of_mean.add(scaled_error_of_mean * scaled_error_of_mean);
    loss.add(quantile_loss(actual, window.deciles.subspan(step * kDeciles.size())));
    if (is_present(window.lower[step])) {
      covered.add(window.lower[step] <= actual && actual <= window.upper[step] ? 1 : 0);
    }
  }

  Mean size;
  Mean absolute;
  Mean signed_error;
  Mean squared;
  Mean relative;
  Mean scaled;
  Mean scaled_baseline;
  Mean signed_of_mean;
  Mean scaled_squared_of_mean;
  Mean loss;
  Mean covered;
};

}  // namespace

Scores score_windows(std::span<const ScoredWindow> windows) {
  Scores scores;
  Tally tally;
  for (const ScoredWindow& window : windows) {
    scores.windows += std::ranges::any_of(window.actual, is_present) ? 1 : 0;
    for (size_t step = 0; step < window.actual.size(); ++step) {
      if (!is_present(window.actual[step])) continue;
      ++scores.points;
      tally.add(window, step);
    }
  }
  if (scores.points == 0) return scores;
  scores.sum_abs_actual = tally.size.total();
  scores.mae = tally.absolute.value();
  scores.rmse = tally.squared.root();
  scores.mase = tally.scaled.value();
  scores.wape = narrow(tally.absolute.sum / tally.size.sum);
  scores.wql = tally.loss.count > 0 ? narrow(tally.loss.sum / tally.size.sum) : NAN;
  scores.bias = tally.signed_error.value();
  scores.coverage = tally.covered.value();
  scores.baseline_mase = tally.scaled_baseline.value();
  scores.sum_abs_error = tally.absolute.total();
  scores.sum_quantile_loss = tally.loss.total();
  scores.mape = tally.relative.value();
  scores.mean_bias = tally.signed_of_mean.value();
  scores.rmsse = tally.scaled_squared_of_mean.root();
  return scores;
}

std::vector<std::string> describe_unscored(std::span<const ScoredWindow> scored, size_t count,
                                           std::string_view last_refusal) {
  size_t without_actual = 0;
  size_t without_scale = 0;
  for (const ScoredWindow& window : scored) {
    if (std::ranges::none_of(window.actual, is_present)) {
      ++without_actual;
    } else if (const bool has_scale = window.scale.mean_absolute > 0; !has_scale) {
      ++without_scale;
    }
  }
  std::vector<std::string> notes;
  const auto note = [&](size_t left_out, const std::string& why) {
    if (left_out > 0)
      notes.push_back(formatted("{} of {} windows are left out{}", left_out, count, why));
  };
  note(count - scored.size(), formatted(", the last as {}", last_refusal));
  note(without_actual, ", since they have no actual value");
  note(without_scale, " of mase and rmsse, since their history has a scale of 0");
  return notes;
}

void Changes::add(std::span<const double> earlier, std::span<const double> later) {
  for (size_t i = 0; i < later.size(); ++i) {
    if (!is_present(earlier[i]) || !is_present(later[i])) continue;
    const Wide change = static_cast<Wide>(later[i]) - earlier[i];
    add({std::abs(change), change * change, 1});
  }
}

void Changes::add(const Changes& other) {
  sum_absolute += other.sum_absolute;
  sum_squared += other.sum_squared;
  count += other.count;
}

ErrorScale Changes::scale() const {
  return {narrow(sum_absolute / count), narrow(std::sqrt(sum_squared / count))};
}

double anomaly_score(double actual, double expected, double lower, double upper) {
  const double reach = actual > expected ? upper - expected : expected - lower;
  if (!is_present(reach)) return NAN;
  if (actual == expected) return 0;
  // After a constant history the band has no width. Any change but rounding is then far outside.
  constexpr double kRounding = 1e-14;
  const double least = kRounding * std::max(std::abs(actual), std::abs(expected));
  return narrow((static_cast<Wide>(actual) - expected) / std::max(reach, least));
}

}  // namespace ainode
