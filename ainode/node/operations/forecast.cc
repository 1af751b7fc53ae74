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
    // While the workers are busy, the rows would only take the room of further groups.
    co_await forecaster.forecast(group, windows, [&](Window& window, const RegularSeries&) {
      if (settings.on_error != OnError::kFallback && !settings.calibrates())
        window.member->history.reset();
    });
    for (Window* window : windows)
      static_cast<WindowResult&>(window->member->result) = window->take_result();
  };
}

}  // namespace ainode
