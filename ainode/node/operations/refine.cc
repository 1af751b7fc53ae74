#include "ainode/node/operations/refine.h"

#include <map>

#include "ainode/node/operations/basis.h"
#include "ainode/node/operations/calibrate.h"
#include "ainode/node/operations/cumulative.h"

namespace ainode {
namespace {

// `histories` has those that the windows were forecast from.
std::vector<Subject> find_subjects(std::span<Window* const> windows,
                                   std::map<const Window*, RegularSeries> histories,
                                   const SeriesRules& rules) {
  std::vector<Subject> subjects;
  for (Window* window : windows) {
    if (!window->forecast.mean.empty())
      subjects.push_back({window, std::move(histories.at(window))});
    if (!window->only_informs) continue;
    try {
      RegularSeries history = window->history(rules.duplicates);
      history.require_sound();
      subjects.push_back({window, std::move(history)});
    } catch (const SeriesError&) {  // NOLINT(bugprone-empty-catch): it has nothing to tell.
    }
  }
  return subjects;
}

}  // namespace

// NOLINTBEGIN(performance-unnecessary-value-param): a coroutine outlives its caller's arguments.
Task forecast_and_refine(const Forecaster& forecaster, Group& group, std::vector<Window*> windows,
                         Forecaster::OnHistory on_history) {
  // NOLINTEND(performance-unnecessary-value-param)
  const JobSettings& settings = forecaster.settings();
  std::map<const Window*, RegularSeries> histories;
  co_await forecaster.forecast_plainly(group, windows,
                                       [&](Window& window, const RegularSeries& history) {
                                         histories.insert_or_assign(&window, history);
                                         if (on_history) on_history(window, history);
                                       });
  if (histories.empty()) co_return;
  const std::vector<Subject> subjects =
      find_subjects(windows, std::move(histories), settings.rules);
  if (subjects.empty()) co_return;
  if (settings.calibrates()) co_await calibrate(forecaster, group, subjects);
  if (settings.has_totals()) co_await find_bases(forecaster, group, subjects);
  if (settings.accumulates()) co_await accumulate(forecaster, group, subjects);
  for (const Subject& subject : subjects) {
    if (subject.has_forecast())
      subject.window->forecast.quantiles.resize(forecaster.levels().size());
  }
}

}  // namespace ainode
