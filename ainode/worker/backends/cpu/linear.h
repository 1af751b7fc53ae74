#pragma once

#include <memory>

#include "ainode/worker/backends/backend.h"
#include "ainode/worker/backends/cpu/kernels.h"

namespace ainode {

// A layer whose weights are rearranged once; the original is not kept. Bias, activation and the
// residual sum happen inside the product.
std::unique_ptr<Linear> make_packed_linear(const at::Tensor& weight, const at::Tensor& bias,
                                           Inputs inputs, const Float32Kernels& kernels);

}  // namespace ainode
