#pragma once

#include <functional>
#include <vector>

#include "ainode/node/operations/forecaster.h"

namespace ainode {

// The cut-offs of one member's windows, as ascending slots of its whole history. It may throw a
// SeriesError, which becomes the member's status.
using ChooseCutoffs = std::function<std::vector<int64_t>(const RegularSeries& whole)>;

// Forecasts parts of each member's own history, and leaves them in its `windows`, each with what
// really happened as its `actual`. A joint model reads the whole group as it was at each
// cut-off. Windows are started one cut-off at a time, so a long backtest is never in memory whole.
Task forecast_the_past(const Forecaster& forecaster, Group& group, ChooseCutoffs choose_cutoffs,
                       Forecaster::OnHistory on_history = nullptr);

// The same for the windows that `windows`, `stride` and `gap` ask for. The last one ends where the
// series does. `on_history` sees a window with the steps of its gap, which are dropped afterwards.
Task run_backtest(const JobSettings& settings, const Forecaster& forecaster, Group& group,
                  Forecaster::OnHistory on_history = nullptr);

}  // namespace ainode
