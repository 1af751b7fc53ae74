#pragma once

#include <ATen/core/Tensor.h>

namespace ainode {

// Replaces `x` by ln(1 + e^x). libtorch's own softplus rounds the last few elements of a tensor
// differently, which would make an answer depend on its place in the batch.
inline void apply_softplus(const at::Tensor& x) {
  const at::Tensor bend = x.abs().neg_().exp_().log1p_();
  x.relu_().add_(bend);
}

}  // namespace ainode
