#pragma once

#include "ainode/node/operations/operation.h"

namespace ainode {

// What detect_anomalies does with a `level`: it tests each point against the prediction interval of
// its forecast from the points before it.
Operation make_band_test(const JobSettings& settings, const std::vector<ChosenModel>& models);

}  // namespace ainode
