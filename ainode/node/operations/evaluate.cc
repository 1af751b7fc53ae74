#include <algorithm>
#include <map>

#include "ainode/forecasting/baselines/seasonal_naive.h"
#include "ainode/forecasting/series/model_view.h"
#include "ainode/node/operations/past_windows.h"

namespace ainode {
namespace {

// Finds the scale of each window of one series. The changes within each whole block of steps are
// added up once, so a window of a long series costs little more than one of a short series.
class ScaleFinder {
 public:
  // Takes the changes over one step if no two values are a season apart.
  ErrorScale scale_of(const RegularSeries& history, int64_t season) {
    if (rows_.lock() != history.rows) blocks_.clear();
    rows_ = history.rows;
    const Changes seasonal = changes_over(history, season);
    return (seasonal.count > 0 ? seasonal : changes_over(history, 1)).scale();
  }

 private:
  static constexpr int64_t kBlockSteps = 1024;

  Changes changes_over(const RegularSeries& history, int64_t lag) {
    Changes all;
    int64_t first = std::max(history.slots.front(), history.last_slot + 1 - kBaselineContext) + lag;
    while (first <= history.last_slot) {
      const int64_t count =
          std::min(kBlockSteps - floor_mod(first, kBlockSteps), history.last_slot + 1 - first);
      // After the last value, a later window may fill the same steps otherwise.
      const bool is_settled = count == kBlockSteps && first + count <= history.last_value_slot();
      Changes unsettled;
      const auto [block, is_new] =
          is_settled ? blocks_.try_emplace({lag, first}) : std::pair(blocks_.end(), true);
      Changes& changes = is_settled ? block->second : unsettled;
      if (is_new)
        changes.add(history.steps(first - lag, count, history.fill),
                    history.steps(first, count, history.fill));
      all.add(changes);
      first += count;
    }
    return all;
  }

  std::weak_ptr<const GriddedRows> rows_;
  // By lag and first slot.
  std::map<std::pair<int64_t, int64_t>, Changes> blocks_;
};

// What a window's errors are measured against.
struct Yardstick {
  std::vector<double> baseline;
  ErrorScale scale;
};

// What seasonal-naive forecasts.
std::vector<double> baseline_of(const RegularSeries& history, const SeriesRules& rules,
                                int64_t season) {
  const int64_t context = naive_context(history, season);
  const ModelView view(history, rules, context);
  const std::vector<double> past = view.series().history(context);
  if (past.empty()) return std::vector<double>(history.horizon, NAN);
  return pick_steps(seasonal_naive(past, season, view.series().horizon).centres,
                    view.wanted_steps());
}

void note_unscored(std::span<const ScoredWindow> scored, size_t windows,
                   const WindowResult* last_refused, WindowResult& result) {
  size_t without_actual = 0;
  size_t without_scale = 0;
  for (const ScoredWindow& window : scored) {
    if (std::ranges::none_of(window.actual, is_present)) {
      ++without_actual;
    } else if (const bool has_scale = window.scale.mean_absolute > 0; !has_scale) {
      ++without_scale;
    }
  }
  const auto note = [&](size_t count, const std::string& what) {
    if (count > 0)
      result.add_note(formatted("{} of {} windows are left out{}", count, windows, what));
  };
  if (last_refused != nullptr) {
    note(windows - scored.size(),
         formatted(", the last as {}: {}", name_of(last_refused->status), last_refused->message));
  }
  note(without_actual, ", since they have no actual value");
  note(without_scale, " of mase and rmsse, since their history has a scale of 0");
}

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
  note_unscored(scored, member.windows.size(), last_refused, result);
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
  const Forecaster forecaster(settings, models, settings.options.level.value_or(kUsualLevel),
                              kDeciles);
  return [&settings, forecaster](Group& group) -> Task {
    std::map<const Member*, ScaleFinder> scales;
    std::map<const Window*, Yardstick> yardsticks;
    const auto measure = [&](const Window& window, const RegularSeries& history) {
      const int64_t season = season_of(history, settings);
      yardsticks[&window] = {baseline_of(history, settings.rules, season),
                             scales[window.member].scale_of(history, season)};
    };
    co_await run_backtest(settings, forecaster, group, measure);
    for (Member& member : group.members) {
      if (!member.windows.empty()) score(group, member, yardsticks);
    }
  };
}

}  // namespace ainode
