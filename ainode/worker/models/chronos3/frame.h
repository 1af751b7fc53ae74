#pragma once

#include <vector>

#include "ainode/worker/models/chronos/patches.h"

namespace ainode {

// The inputs of each row's frame token, as [row][Chronos3Spec::kFrameFeatures]. They tell the
// network what scaling hides: the row's level and spread in its own units, and how the spread has
// changed lately. So a Chronos-3 forecast depends on the data's units.
std::vector<float> frame_features(const Patches& patches);

}  // namespace ainode
