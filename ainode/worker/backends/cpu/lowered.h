#pragma once

#include <memory>

#include "ainode/worker/backends/backend.h"
#include "ainode/worker/backends/cpu/dispatch.h"

namespace ainode {

// Whether a layer of this shape can be lowered, that is, run in bfloat16 or int8.
bool can_lower(int64_t inputs, int64_t outputs);

// A layer that multiplies in bfloat16 or int8, which `kernels` must have. It takes and gives
// float32. Each token is rounded by itself, so its result is the same bits in any batch.
std::unique_ptr<Linear> make_lowered_linear(const at::Tensor& weight, const at::Tensor& bias,
                                            Inputs inputs, Precision precision,
                                            const CpuKernels& kernels);

}  // namespace ainode
