#pragma once

#include "ainode/node/operations/own_past.h"

namespace ainode {

// The argument `calibrate`. It stretches the quantiles of each subject's forecast by how far the
// bands missed in its own past.
Task calibrate(const Forecaster& forecaster, Group& group, std::span<const Subject> subjects);

}  // namespace ainode
