#pragma once

#include <memory>

#include "ainode/compute/backend.h"

namespace ainode {

// A layer whose weights are rearranged once for oneDNN; the original is not kept. Bias, activation
// and the residual sum happen inside the product.
std::unique_ptr<Linear> make_packed_linear(const at::Tensor& weight, const at::Tensor& bias);

}  // namespace ainode
