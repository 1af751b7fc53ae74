#include "ainode/node/operations/forecaster.h"

namespace ainode {

// The next steps of each series.
Operation make_forecast(const JobSettings& settings, const std::vector<ChosenModel>& models) {
  const JobOptions& options = settings.options;
  const Forecaster forecaster(settings, models, options.level.value_or(kUsualLevel),
                              options.quantiles);
  return [&settings, forecaster](Group& group) -> Task {
    std::vector<Window*> windows;
    for (Member& member : group.members) {
      if (member.history) windows.push_back(&member.windows.emplace_back(&member));
    }
    const Task forecasting = forecaster.forecast(group, windows);
    // While the workers are busy, the rows would only take the room of further groups.
    if (settings.on_error != OnError::kFallback) {
      for (Member& member : group.members) member.history.reset();
    }
    co_await forecasting;
    for (Window* window : windows)
      static_cast<WindowResult&>(window->member->result) = window->take_result();
  };
}

}  // namespace ainode
