#pragma once

#include "ainode/node/operations/own_past.h"

namespace ainode {

// The argument `cumulative`. It turns each subject's forecast into that of its running total, with
// the dependence between steps that its own past shows. The result has no Shape.
Task accumulate(const Forecaster& forecaster, Group& group, std::span<const Subject> subjects);

}  // namespace ainode
