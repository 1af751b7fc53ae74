#include "ainode/node/operations/cumulative.h"

#include <algorithm>
#include <cmath>

#include "ainode/forecasting/distributions/running_totals.h"
#include "ainode/forecasting/intermittent/counts.h"
#include "ainode/forecasting/intermittent/slow_seller.h"

namespace ainode {
namespace {

constexpr int64_t kRecentSteps = 1024;

// The windows have a whole horizon to score if the history is long enough, and their cut-offs span
// a third of it at most.
BacktestPlan plan_for(const Subject& subject) {
  constexpr int64_t kWindows = 8;
  const int64_t horizon = subject.history.horizon;
  return {.first_back = std::clamp<int64_t>(subject.length() / 4, 1, horizon),
          .stride = std::clamp<int64_t>(subject.length() / 3 / kWindows, 1, horizon),
          .count = horizon > 1 ? kWindows : 0};
}

// What the recent values of a history are like.
struct Values {
  bool are_whole = false;
  // The least distance between two values that matters.
  double resolution = 0;
};

Values values_of(const Subject& subject, const JobSettings& settings) {
  if (settings.rules.is_raw) return {};
  const std::vector<double> recent = present_values(subject.history.observed(kRecentSteps));
  const bool are_whole =
      std::ranges::all_of(recent, [](double value) { return value == std::floor(value); });
  double smallest = HUGE_VAL;
  for (const double value : recent)
    smallest = value == 0 ? smallest : std::min(smallest, std::abs(value));
  if (intermittent::is_intermittent(recent) && std::isfinite(smallest))
    return {are_whole, smallest};
  return {are_whole, are_whole ? 1.0 : 0.0};
}

double years_ahead(const RegularSeries& history) {
  if (!history.grid().has_dates()) return 0;
  return static_cast<double>(history.horizon) *
         static_cast<double>(history.grid().frequency().step_ticks()) / (365.25 * kDayUs);
}

// A pretrained model's quantiles of a slow seller are nearly all 0, and say little of its spread.
// The history says more, unless something else is known to change that.
bool spreads_as_its_history(const Subject& subject, const JobSettings& settings,
                            const Values& values) {
  if (!settings.rules.covariate_names.empty() || settings.calibrates() ||
      subject.window->bounds.lowest != 0 || values.resolution == 0)
    return false;
  // Kilograms are judged as counts of the smallest sale.
  std::vector<double> counts = subject.history.observed(kRecentSteps);
  for (double& value : counts) value = std::round(value / values.resolution);
  return intermittent::is_slow_seller(counts, season_of(subject.history, settings));
}

// Returns false if a total has overflowed.
bool keep_within(Forecast& totals, const Bounds& of_a_step, bool are_whole) {
  for (std::vector<double>& line : totals.quantiles) {
    double before = 0;
    for (size_t step = 0; step < line.size(); ++step) {
      const Bounds bounds = of_a_step.times(static_cast<double>(step + 1));
      const double total = of_a_step.lowest >= 0 ? std::max(line[step], before) : line[step];
      before = line[step] = bounds.clip(are_whole ? std::round(total) : total);
    }
  }
  return std::isfinite(totals.mean.back()) && std::isfinite(totals.quantiles.front().back());
}

void set_totals(const Forecaster& forecaster, const Group& group, const Subject& subject,
                const DependenceScores& scores, const Values& values) {
  Window& window = *subject.window;
  if (scores.is_empty() && subject.history.horizon > 1 && !subject.history.has_ended &&
      is_present(window.forecast.quantiles.back().front()))
    window.result.add_note("the history is too short to show how the steps go together");
  const Dependence dependence = scores.estimate(years_ahead(subject.history));
  window.forecast = spreads_as_its_history(subject, forecaster.settings(), values)
                        ? intermittent::running_totals(
                              present_values(subject.history.observed(kRecentSteps)),
                              window.forecast.mean, forecaster.levels(), dependence.overall)
                        : running_totals(window.forecast, forecaster.levels(), dependence);
  if (window.result.basis) window.result.basis->has_counts = values.are_whole;
  if (keep_within(window.forecast, window.bounds, values.are_whole)) return;
  window.forecast = {};
  group.refuse(*window.member,
               SeriesError(SeriesStatus::kFailed, "the total is not finite; scale the values down"),
               window.result);
}

}  // namespace

Task accumulate(const Forecaster& forecaster, Group& group, std::span<const Subject> subjects) {
  std::vector<Values> values;
  values.reserve(subjects.size());
  for (const Subject& subject : subjects)
    values.push_back(values_of(subject, forecaster.settings()));
  std::vector<DependenceScores> scores(subjects.size());
  co_await backtest_own_past(
      forecaster, group, subjects, plan_for(longest_of(subjects)), [&](const PastForecast& past) {
        scores[past.subject].add(past.forecast, past.actual, values[past.subject].resolution);
      });
  for (size_t i = 0; i < subjects.size(); ++i) {
    if (subjects[i].has_forecast())
      set_totals(forecaster, group, subjects[i], scores[i], values[i]);
  }
}

}  // namespace ainode
