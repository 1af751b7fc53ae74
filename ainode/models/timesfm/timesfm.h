#pragma once

#include <memory>

#include "ainode/models/model.h"
#include "ainode/models/weights.h"

namespace ainode {

std::unique_ptr<Model> load_timesfm(const ModelSpec& spec, const Weights& weights);

}  // namespace ainode
