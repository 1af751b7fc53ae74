#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/tensor.h>

#include <vector>

#include "ainode/worker/backends/backend.h"

namespace ainode {

// Copies `numbers` into a tensor of one dimension on the backend's device.
template <typename Number>
at::Tensor upload(const Backend& backend, const std::vector<Number>& numbers) {
  return backend.to_device(at::tensor(at::ArrayRef<Number>(numbers)));
}

}  // namespace ainode
