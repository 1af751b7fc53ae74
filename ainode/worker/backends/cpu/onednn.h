#pragma once

#include <ATen/core/Tensor.h>
#include <memory>
#include "ainode/worker/backends/backend.h"

namespace ainode {

// A layer whose product is oneDNN's, for any shape and processor.
std::unique_ptr<Linear> make_onednn_linear(const at::Tensor& weight, const at::Tensor& bias);

// The bytes of `weight` in the layout of kernels.h, with the last panel padded with zeros.
at::Tensor pack_in_panels(const at::Tensor& weight);

}  // namespace ainode
