#include "ainode/node/operations/basis.h"
#include "ainode/node/operations/forecaster.h"

namespace ainode {

// The next steps of each series.
Operation make_forecast(const JobSettings& settings, const std::vector<ChosenModel>& models) {
  const Forecaster forecaster(settings, models);
  return [&settings, forecaster](Group& group) -> Task {
    const std::vector<Window*> windows = group.add_last_windows();
    // While the workers are busy, the rows would only take the room of further groups.
    co_await forecaster.forecast(group, windows, [&](Window& window, const RegularSeries&) {
      if (settings.on_error != OnError::kFallback && !settings.refines())
        window.member->history.reset();
    });
    for (Window* window : windows)
      static_cast<WindowResult&>(window->member->result) = window->take_result();
    if (settings.has_totals()) add_histories(group);
  };
}

}  // namespace ainode
