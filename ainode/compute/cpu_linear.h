#pragma once

#include <memory>

#include "ainode/compute/backend.h"
#include "ainode/compute/cpu_kernels.h"

namespace ainode {

// A layer whose weights are rearranged once; the original is not kept. Bias, activation and the
// residual sum happen inside the product.
//
// oneDNN does the products, but for two cases where `kernels` measure faster on the same layout:
// inputs that are mostly zero, and few tokens, where fetching the weights must overlap the sums.
std::unique_ptr<Linear> make_packed_linear(const at::Tensor& weight, const at::Tensor& bias,
                                           Inputs inputs, const CpuKernels& kernels);

}  // namespace ainode
