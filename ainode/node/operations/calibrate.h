#pragma once

#include <vector>

#include "ainode/node/operations/forecaster.h"

namespace ainode {

// Forecaster::forecast under `calibrate`. It forecasts each window, backtests the end of that
// window's own history, and stretches the quantiles by how far the bands missed there. So nothing
// after a window's cut-off can move its band.
Task forecast_calibrated(const JobSettings& settings, const Forecaster& forecaster, Group& group,
                         std::vector<Window*> windows, Forecaster::OnHistory on_history);

}  // namespace ainode
