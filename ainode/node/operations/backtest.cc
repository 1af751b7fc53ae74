#include "ainode/node/operations/basis.h"
#include "ainode/node/operations/past_windows.h"

namespace ainode {

// Forecasts of the end of each series, beside what happened.
Operation make_backtest(const JobSettings& settings, const std::vector<ChosenModel>& models) {
  const Forecaster forecaster(settings, models);
  return [&settings, forecaster](Group& group) -> Task {
    co_await run_backtest(settings, forecaster, group);
    for (Member& member : group.members) {
      for (Window& window : member.windows) member.result.windows.push_back(window.take_result());
    }
    if (settings.has_totals()) add_histories(group);
  };
}

}  // namespace ainode
