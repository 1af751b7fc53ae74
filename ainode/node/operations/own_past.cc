#include "ainode/node/operations/own_past.h"

#include <algorithm>
#include <deque>

namespace ainode {
namespace {

Task test_cutoff(const Forecaster& forecaster, Group& group, std::span<const Subject> subjects,
                 int64_t steps_back, int64_t horizon,
                 const std::function<void(PastForecast)>& on_forecast) {
  std::deque<Window> windows;
  std::vector<Window*> all;
  std::vector<size_t> owners;
  for (size_t i = 0; i < subjects.size(); ++i) {
    const RegularSeries& history = subjects[i].history;
    // A forecast from under half of the history says little about one from all of it.
    if (2 * steps_back > subjects[i].length() || history.has_ended) continue;
    const auto cut = [&history, &forecaster, steps_back, horizon] {
      return RegularSeries(history.rows, forecaster.settings().rules,
                           history.last_slot - steps_back, horizon > 0 ? horizon : history.horizon);
    };
    all.push_back(&windows.emplace_back(
        Window{.member = subjects[i].window->member, .may_fail = true, .cut = cut}));
    owners.push_back(i);
  }
  co_await forecaster.forecast_plainly(group, std::move(all), nullptr);
  for (size_t i = 0; i < windows.size(); ++i) {
    const Subject& subject = subjects[owners[i]];
    const Forecast& forecast = windows[i].forecast;
    // A fallback says something only about another fallback.
    if (forecast.mean.empty() || windows[i].result.status > subject.window->result.status) continue;
    std::vector<double> actual(std::min(steps_back, std::ssize(forecast.mean)));
    for (int64_t step = 0; step < std::ssize(actual); ++step)
      actual[step] = subject.history.actual_at(subject.history.last_slot - steps_back + 1 + step);
    on_forecast({owners[i], steps_back, forecast, std::move(actual)});
  }
}

}  // namespace

// NOLINTBEGIN(performance-unnecessary-value-param): a coroutine outlives its caller's arguments.
Task backtest_own_past(const Forecaster& forecaster, Group& group,
                       std::span<const Subject> subjects, BacktestPlan plan,
                       std::function<void(PastForecast)> on_forecast) {
  // NOLINTEND(performance-unnecessary-value-param)
  TaskQueue under_way;
  for (int64_t i = 0; i < plan.count; ++i) {
    co_await group.rounds.turn();
    under_way.add(test_cutoff(forecaster, group, subjects, plan.first_back + i * plan.stride,
                              plan.horizon, on_forecast));
  }
  for (const Task& task : under_way.unfinished()) co_await task;
}

const Subject& longest_of(std::span<const Subject> subjects) {
  return *std::ranges::max_element(subjects, {}, &Subject::length);
}

}  // namespace ainode
