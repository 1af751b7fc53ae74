#pragma once

#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/cat.h>

#include <vector>

namespace ainode {

// Applies a rotary position embedding along the last dimension. `rotation` holds the cosines, then
// the sines. Without one, `x` stays as it is.
inline at::Tensor rotate(const at::Tensor& x, const at::Tensor& rotation) {
  if (!rotation.defined()) return x;
  const std::vector<at::Tensor> half = x.chunk(2, -1);
  const std::vector<at::Tensor> factor = rotation.chunk(2, -1);
  return at::cat(
      {half[0] * factor[0] - half[1] * factor[1], half[1] * factor[0] + half[0] * factor[1]}, -1);
}

}  // namespace ainode
