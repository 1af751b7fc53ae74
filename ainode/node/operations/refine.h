#pragma once

#include <vector>

#include "ainode/node/operations/forecaster.h"

namespace ainode {

// Forecaster::forecast under `calibrate`, `grouping_sets` or `cumulative`. It forecasts each
// window, and then does the part of each of those in that order.
Task forecast_and_refine(const Forecaster& forecaster, Group& group, std::vector<Window*> windows,
                         Forecaster::OnHistory on_history);

}  // namespace ainode
