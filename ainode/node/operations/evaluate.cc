#include <algorithm>
#include <map>

#include "ainode/node/operations/past_windows.h"
#include "ainode/node/operations/yardstick.h"

namespace ainode {
namespace {

void score(const Group& group, Member& member,
           const std::map<const Window*, Yardstick>& yardsticks) {
  SeriesResult& result = member.result;
  std::vector<ScoredWindow> scored;
  const WindowResult* last_refused = nullptr;
  const WindowResult* last_noted = nullptr;
  size_t fallbacks = 0;
  for (Window& window : member.windows) {
    const WindowResult& rows = window.result = window.take_result();
    if (!rows.has_numbers()) {
      last_refused = &rows;
      continue;
    }
    const auto& [baseline, scale] = yardsticks.at(&window);
    scored.push_back({rows.actual, rows.forecast, rows.mean, rows.lower, rows.upper, rows.quantiles,
                      std::span(baseline).subspan(rows.gap), scale});
    // A fallback's note matters most.
    if (!rows.message.empty() && rows.status >= result.status) last_noted = &rows;
    result.status = std::max(result.status, rows.status);
    fallbacks += rows.status == SeriesStatus::kFallback ? 1 : 0;
  }
  const Scores& scores = result.scores.emplace(score_windows(scored));
  if (last_refused != nullptr && scored.empty()) {
    result.status = last_refused->status;
    result.message = last_refused->message;
    return;
  }
  if (scores.points == 0) {
    group.refuse(member,
                 SeriesError(SeriesStatus::kNoData, "no window has an actual value to score"),
                 result);
    return;
  }
  const std::string last_refusal =
      last_refused == nullptr
          ? ""
          : formatted("{}: {}", name_of(last_refused->status), last_refused->message);
  for (const std::string& note : describe_unscored(scored, member.windows.size(), last_refusal))
    result.add_note(note);
  if (last_noted == nullptr) return;
  const auto has_same_model = [&](const Window& window) {
    return !window.result.has_numbers() || window.result.model == last_noted->model;
  };
  if (fallbacks == scored.size() || std::ranges::all_of(member.windows, has_same_model)) {
    result.model = last_noted->model;
  } else if (fallbacks > 0) {
    result.add_note(
        formatted("{} of {} windows are by {}", fallbacks, scored.size(), last_noted->model));
  }
  result.add_note(last_noted->message);
}

}  // namespace

// The scores of a backtest; forecasting/scoring has the formulas.
Operation make_evaluate(const JobSettings& settings, const std::vector<ChosenModel>& models) {
  // The client scores a hierarchy, once it has reconciled that.
  if (settings.has_totals()) return make_backtest(settings, models);
  const Forecaster forecaster(settings, models);
  return [&settings, forecaster](Group& group) -> Task {
    std::map<const Member*, YardstickFinder> finders;
    std::map<const Window*, Yardstick> yardsticks;
    const auto measure = [&](const Window& window, const RegularSeries& history) {
      yardsticks[&window] =
          finders.try_emplace(window.member, settings).first->second.yardstick_of(history);
    };
    co_await run_backtest(settings, forecaster, group, measure);
    for (Member& member : group.members) {
      if (!member.windows.empty()) score(group, member, yardsticks);
    }
  };
}

}  // namespace ainode
