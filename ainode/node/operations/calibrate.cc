#include "ainode/node/operations/calibrate.h"

#include <algorithm>
#include <map>

#include "ainode/common/base/gaps.h"
#include "ainode/forecasting/distributions/calibration.h"

namespace ainode {
namespace {

// The latest errors tell most about the next ones, so the cut-offs are few and recent. The last of
// them have less than a whole horizon to score.
BacktestPlan plan_for(const Subject& subject, int64_t gap, double level) {
  constexpr int64_t kWantedScores = 48;
  constexpr int64_t kMostWindows = 24;
  // A wide band is seldom missed, so it takes more windows to place its edges.
  const int64_t fewest_windows = level > 0.9 ? 16 : 8;
  const int64_t horizon = subject.history.horizon - gap;
  const int64_t count = std::clamp(divide_up(kWantedScores, horizon), fewest_windows, kMostWindows);
  // They span a quarter of the history at most, if that has the steps for it.
  const int64_t stride = std::clamp<int64_t>(subject.length() / 4 / count, 1, horizon);
  return {.first_back = gap + stride, .stride = stride, .count = count};
}

// A count that is stretched is still a count.
void round_like(const Forecast& before, Forecast& after) {
  for (size_t level = 0; level < before.quantiles.size(); ++level) {
    for (size_t step = 0; step < before.mean.size(); ++step) {
      if (const double old = before.quantiles[level][step]; old == std::floor(old))
        after.quantiles[level][step] = std::round(after.quantiles[level][step]);
    }
  }
}

// `expected` is the factor that the series would get with no scores of its own.
void set_band(const Subject& subject, const BandScores& scores, double level, double expected) {
  constexpr int64_t kRecentSteps = 1024;
  Window& window = *subject.window;
  if (scores.count() == 0 && expected == 1) {
    window.result.add_note("the band is not calibrated, since the history is too short");
    return;
  }
  double factor = scores.factor_for(level, expected);
  // A band that ends at a common value, as 0 is, rightly holds more than its level.
  if (window.has_counts ||
      find_support(subject.history.observed(kRecentSteps), false).is_often_zero)
    factor = std::max(factor, 1.0);
  const Forecast before = window.has_counts ? window.forecast : Forecast();
  stretch(window.forecast, factor);
  round_like(before, window.forecast);
  clip(window.forecast, window.bounds, window.never_falls);
  window.result.add_note(formatted("calibrate makes the band {:.2f} times as wide", factor));
}

}  // namespace

Task calibrate(const Forecaster& forecaster, Group& group, std::span<const Subject> subjects) {
  const int64_t gap = forecaster.settings().gap();
  const double level = forecaster.settings().options.level.value_or(kUsualLevel);
  std::vector<BandScores> scores(subjects.size());
  co_await backtest_own_past(forecaster, group, subjects,
                             plan_for(longest_of(subjects), gap, level), [&](PastForecast past) {
                               std::fill_n(past.actual.begin(), gap, NAN);
                               scores[past.subject].add(past.forecast, past.actual);
                             });

  // Series that are grouped are alike, and so is how far their bands are off. Targets need not be.
  std::map<std::string_view, BandScores> pooled;
  for (size_t i = 0; i < subjects.size() && group.series_count() > 1 && forecaster.is_joint(); ++i)
    pooled[subjects[i].window->member->result.target].add(scores[i]);
  std::map<std::string_view, double> expected;
  for (size_t i = 0; i < subjects.size(); ++i) {
    const Window& window = *subjects[i].window;
    if (window.only_informs || window.result.status != SeriesStatus::kOk ||
        subjects[i].history.has_ended)
      continue;
    const std::string_view target = window.member->result.target;
    if (!expected.contains(target)) expected[target] = pooled[target].factor_for(level);
    set_band(subjects[i], scores[i], level, expected[target]);
  }
}

}  // namespace ainode
