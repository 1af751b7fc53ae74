#include "ainode/node/operations/calibrate.h"

#include <algorithm>
#include <deque>
#include <map>

#include "ainode/common/base/gaps.h"
#include "ainode/forecasting/distributions/calibration.h"

namespace ainode {
namespace {

// A window whose band is to be set, or that informs the others of its group.
struct Subject {
  Window* window;
  RegularSeries history;
  BandScores scores;
};

// The backtests of a history: `count` cut-offs, `stride` steps apart, that end before its own.
struct Plan {
  int64_t count = 0;
  int64_t stride = 1;
};

int64_t length_of(const RegularSeries& history) {
  return history.last_slot + 1 - history.slots.front();
}

// The latest errors tell most about the next ones, so the cut-offs are few and recent. The last of
// them have less than a whole horizon to score.
Plan plan_for(const RegularSeries& history, int64_t gap, double level) {
  constexpr int64_t kWantedScores = 48;
  constexpr int64_t kMostWindows = 24;
  // A wide band is seldom missed, so it takes more windows to place its edges.
  const int64_t fewest_windows = level > 0.9 ? 16 : 8;
  const int64_t horizon = history.horizon - gap;
  const int64_t count = std::clamp(divide_up(kWantedScores, horizon), fewest_windows, kMostWindows);
  // They span a quarter of the history at most, if that has the steps for it.
  return {count, std::clamp<int64_t>(length_of(history) / 4 / count, 1, horizon)};
}

// The members of a group go back by the same steps, so that a joint model can read them together.
Task score_cutoff(const JobSettings& settings, const Forecaster& forecaster, Group& group,
                  std::span<Subject> subjects, int64_t steps_back) {
  std::deque<Window> windows;
  std::vector<Window*> all;
  std::vector<Subject*> owners;
  for (Subject& subject : subjects) {
    const RegularSeries& history = subject.history;
    // A forecast from under half of the history says little about one from all of it.
    if (2 * steps_back > length_of(history)) continue;
    const auto cut = [&history, &settings, steps_back] {
      return RegularSeries(history.rows, settings.rules, history.last_slot - steps_back,
                           history.horizon);
    };
    all.push_back(&windows.emplace_back(
        Window{.member = subject.window->member, .may_fail = true, .cut = cut}));
    owners.push_back(&subject);
  }
  co_await forecaster.forecast_plainly(group, std::move(all), nullptr);
  for (size_t i = 0; i < windows.size(); ++i) {
    if (windows[i].result.status != SeriesStatus::kOk) continue;
    const RegularSeries& history = owners[i]->history;
    std::vector<double> actual(std::min(steps_back, history.horizon), NAN);
    for (int64_t step = settings.gap(); step < std::ssize(actual); ++step)
      actual[step] = history.actual_at(history.last_slot - steps_back + 1 + step);
    owners[i]->scores.add(windows[i].forecast, actual);
  }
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
void set_band(const Subject& subject, double level, double expected) {
  constexpr int64_t kRecentSteps = 1024;
  Window& window = *subject.window;
  if (subject.scores.count() == 0 && expected == 1) {
    window.result.add_note("the band is not calibrated, since the history is too short");
    return;
  }
  double factor = subject.scores.factor_for(level, expected);
  // A band that ends at a common value, as 0 is, rightly holds more than its level.
  if (window.has_counts ||
      find_support(subject.history.observed(kRecentSteps), false).is_often_zero)
    factor = std::max(factor, 1.0);
  const Forecast before = window.forecast;
  stretch(window.forecast, factor);
  if (window.has_counts) round_like(before, window.forecast);
  clip(window.forecast, window.bounds, window.never_falls);
  window.result.add_note(formatted("calibrate makes the band {:.2f} times as wide", factor));
}

}  // namespace

// NOLINTBEGIN(performance-unnecessary-value-param): a coroutine outlives its caller's arguments.
Task forecast_calibrated(const JobSettings& settings, const Forecaster& forecaster, Group& group,
                         std::vector<Window*> windows, Forecaster::OnHistory on_history) {
  // NOLINTEND(performance-unnecessary-value-param)
  std::vector<Subject> subjects;
  for (Window* window : windows) {
    try {
      RegularSeries history = window->history(settings.rules.duplicates);
      history.require_sound();
      if (history.horizon > 0 && history.horizon <= settings.most_steps(std::ssize(group.members)))
        subjects.push_back({window, std::move(history)});
    } catch (const SeriesError&) {  // NOLINT(bugprone-empty-catch): its forecast says why.
    }
  }
  co_await forecaster.forecast_plainly(group, windows, on_history);
  if (subjects.empty()) co_return;

  const double level = settings.options.level.value_or(kUsualLevel);
  const auto length = [](const Subject& subject) { return length_of(subject.history); };
  const Plan plan =
      plan_for(std::ranges::max_element(subjects, {}, length)->history, settings.gap(), level);
  TaskQueue under_way;
  for (int64_t back = 1; back <= plan.count; ++back) {
    co_await group.rounds.turn();
    under_way.add(
        score_cutoff(settings, forecaster, group, subjects, settings.gap() + back * plan.stride));
  }
  for (const Task& task : under_way.unfinished()) co_await task;

  // Series that are grouped are alike, and so is how far their bands are off. Targets need not be.
  std::map<std::string_view, BandScores> pooled;
  for (const Subject& subject : subjects) {
    if (group.series_count() > 1 && forecaster.is_joint())
      pooled[subject.window->member->result.target].add(subject.scores);
  }
  std::map<std::string_view, double> expected;
  for (const Subject& subject : subjects) {
    const Window& window = *subject.window;
    if (window.only_informs || window.result.status != SeriesStatus::kOk) continue;
    const std::string_view target = window.member->result.target;
    if (!expected.contains(target)) expected[target] = pooled[target].factor_for(level);
    set_band(subject, level, expected[target]);
  }
}

}  // namespace ainode
