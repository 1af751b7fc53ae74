#include "ainode/node/operations/past_windows.h"

namespace ainode {

// Forecasts of the end of each series, beside what happened.
Operation make_backtest(const JobSettings& settings, const std::vector<ChosenModel>& models) {
  const JobOptions& options = settings.options;
  const Forecaster forecaster(settings, models, options.level.value_or(kUsualLevel),
                              options.quantiles);
  return [&options, forecaster](Group& group) -> Task {
    co_await forecast_the_past(forecaster, group, backtest_cutoffs(options));
    for (Member& member : group.members) {
      for (Window& window : member.windows) member.result.windows.push_back(window.take_result());
    }
  };
}

}  // namespace ainode
