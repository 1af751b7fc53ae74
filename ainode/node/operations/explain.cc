#include <algorithm>
#include <deque>
#include <map>

#include "ainode/forecasting/distributions/effects.h"
#include "ainode/forecasting/series/covariate_baseline.h"
#include "ainode/node/operations/forecaster.h"

namespace ainode {
namespace {

// A member's median in each scenario, as [scenario][step]. It is empty where there is none to
// compare with the real forecast.
using Medians = std::vector<std::vector<double>>;

// Each member has its real forecast as its window. All members of a group are in the same scenario,
// since a joint model reads them together.
Task forecast_scenario(const Forecaster& forecaster, Group& group, const Scenario& scenario,
                       size_t number, std::map<const Member*, Medians>& medians) {
  std::deque<Window> windows;
  std::vector<Window*> all;
  for (Member& member : group.members) {
    if (!medians.contains(&member)) continue;
    all.push_back(&windows.emplace_back(
        Window{.member = &member, .may_fail = true, .at_baseline = scenario}));
  }
  co_await forecaster.forecast(group, std::move(all));
  for (Window& window : windows) {
    const Window& real = window.member->windows.front();
    if (!window.forecast.mean.empty() && window.result.status == real.result.status &&
        window.has_lost_a_model == real.has_lost_a_model)
      medians.at(window.member)[number] = std::move(window.forecast.quantiles.front());
  }
}

// The result has a window for each covariate.
void set_effects(const JobSettings& settings, Member& member, const Medians& medians) {
  const std::vector<std::string> names = settings.explained_covariates();
  std::vector<WindowResult>& windows = member.result.windows;
  windows.assign(names.size(), member.windows.front().result);
  const RegularSeries& history = member.history->whole();
  for (size_t i = 0; i < names.size(); ++i) {
    windows[i].covariate = names[i];
    windows[i].forecast = medians.front();
    windows[i].baseline = medians.back();
    if (windows[i].status != SeriesStatus::kOk) continue;
    windows[i].add_note(
        formatted("the baseline of '{}' is {}", names[i],
                  i < settings.rules.known_covariates
                      ? find_baseline(history, i, season_of(history, settings)).description
                      : "an ordinary day"));
  }
  std::vector<double> of_a_step(medians.size());
  for (size_t step = 0; step < medians.front().size(); ++step) {
    for (size_t i = 0; i < medians.size(); ++i) of_a_step[i] = medians[i][step];
    const std::vector<double> effects = split_among(names.size(), of_a_step);
    for (size_t i = 0; i < names.size(); ++i) windows[i].effect.push_back(effects[i]);
  }
}

void conclude(const JobSettings& settings, const Group& group, Member& member,
              const Medians& medians) try {
  group.require_room_for(std::ssize(settings.explained_covariates()));
  if (std::ranges::any_of(medians, &std::vector<double>::empty))
    throw SeriesError(SeriesStatus::kFailed, "the model failed with a covariate at its baseline");
  set_effects(settings, member, medians);
} catch (const SeriesError& error) {
  group.refuse(member, error, member.result);
}

}  // namespace

// The effect of each known covariate: the forecast is made again with some of them at their
// baselines over the horizon, and the same history.
Operation make_explain(const JobSettings& settings, const std::vector<ChosenModel>& models) {
  const Forecaster forecaster(settings, models);
  const std::vector<Scenario> scenarios = scenarios_for(settings.explained_covariates().size());
  return [&settings, forecaster, scenarios](Group& group) -> Task {
    const std::vector<Window*> windows = group.add_last_windows();
    co_await forecaster.forecast(group, windows);
    std::map<const Member*, Medians> medians;
    for (Window* window : windows) {
      if (window->forecast.mean.empty()) {
        static_cast<WindowResult&>(window->member->result) = window->take_result();
        continue;
      }
      medians[window->member] = {window->forecast.quantiles.front()};
      medians[window->member].resize(scenarios.size());
    }
    TaskQueue under_way;
    for (size_t i = 1; i < scenarios.size(); ++i) {
      co_await group.rounds.turn();
      under_way.add(forecast_scenario(forecaster, group, scenarios[i], i, medians));
    }
    for (const Task& task : under_way.unfinished()) co_await task;
    for (Member& member : group.members) {
      if (medians.contains(&member)) conclude(settings, group, member, medians.at(&member));
    }
  };
}

}  // namespace ainode
