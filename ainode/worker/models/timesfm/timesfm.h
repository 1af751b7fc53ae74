#pragma once

#include <memory>

#include "ainode/worker/model.h"
#include "ainode/worker/models/weights.h"

namespace ainode {

std::unique_ptr<Model> load_timesfm(const ModelSpec& spec, const Weights& weights);

}  // namespace ainode
