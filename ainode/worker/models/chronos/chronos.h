#pragma once

#include <memory>

#include "ainode/worker/model.h"
#include "ainode/worker/models/weights.h"

namespace ainode {

std::unique_ptr<Model> load_chronos2(const ModelSpec& spec, const Weights& weights);
std::unique_ptr<Model> load_chronos_bolt(const ModelSpec& spec, const Weights& weights);

}  // namespace ainode
