#include "ainode/node/operations/yardstick.h"

#include <algorithm>
#include <numeric>

#include "ainode/forecasting/baselines/seasonal_naive.h"
#include "ainode/forecasting/series/model_view.h"
#include "ainode/node/operations/model_adapter.h"

namespace ainode {

Yardstick YardstickFinder::yardstick_of(const RegularSeries& history) {
  const int64_t season = season_of(history, settings_);
  std::vector<double> baseline = baseline_of(history, season);
  if (settings_.accumulates()) std::partial_sum(baseline.begin(), baseline.end(), baseline.begin());
  return {std::move(baseline), scale_of(history, season)};
}

std::vector<double> YardstickFinder::baseline_of(const RegularSeries& history,
                                                 int64_t season) const {
  const int64_t context = naive_context(history, season);
  const ModelView view(history, settings_.rules, context);
  const std::vector<double> past = view.series().history(context);
  if (past.empty()) return std::vector<double>(history.horizon, NAN);
  return pick_steps(seasonal_naive(past, season, view.series().horizon).centres,
                    view.wanted_steps());
}

// Takes the changes over one step if no two values are a season apart.
ErrorScale YardstickFinder::scale_of(const RegularSeries& history, int64_t season) {
  if (rows_.lock() != history.rows) blocks_.clear();
  rows_ = history.rows;
  const Changes seasonal = changes_over(history, season);
  return (seasonal.count > 0 ? seasonal : changes_over(history, 1)).scale();
}

Changes YardstickFinder::changes_over(const RegularSeries& history, int64_t lag) {
  constexpr int64_t kStepsPerBlock = 1024;
  Changes all;
  int64_t first = std::max(history.slots.front(), history.last_slot + 1 - kBaselineContext) + lag;
  while (first <= history.last_slot) {
    const int64_t count =
        std::min(kStepsPerBlock - floor_mod(first, kStepsPerBlock), history.last_slot + 1 - first);
    // After the last value, a later window may fill the same steps otherwise.
    const bool is_settled = count == kStepsPerBlock && first + count <= history.last_value_slot();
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

}  // namespace ainode
