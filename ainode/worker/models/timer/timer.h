#pragma once

#include <memory>

#include "ainode/worker/model.h"
#include "ainode/worker/models/weights.h"

namespace ainode {

std::unique_ptr<Model> load_timer(const ModelSpec& spec, const Weights& weights);
std::unique_ptr<Model> load_sundial(const ModelSpec& spec, const Weights& weights);

}  // namespace ainode
