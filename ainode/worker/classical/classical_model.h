#pragma once

#include <memory>

#include "ainode/worker/model.h"

namespace ainode {

// All the classical methods as one model. It fits each request with the method that the request
// names, `threads` requests at a time. `spec` is that of any method, and outlives the model.
std::unique_ptr<Model> make_classical_model(const ModelSpec& spec, int threads);

}  // namespace ainode
