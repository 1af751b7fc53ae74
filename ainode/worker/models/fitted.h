#pragma once

#include <memory>

#include "ainode/worker/models/model.h"

namespace ainode {

// A classical model, whose pass fits its requests side by side on libtorch's threads.
std::unique_ptr<Model> make_fitted_model(const ModelSpec& spec);

}  // namespace ainode
