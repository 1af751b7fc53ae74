#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/layer_norm.h>
#include "ainode/worker/models/weights.h"

namespace ainode {

// Layer normalisation with a learnt scale and bias.
class LayerNorm {
 public:
  LayerNorm(const Weights& weights, const std::string& module, double epsilon = 1e-5)
      : weight_(weights.on_device(module)),
        bias_(weights.backend().to_device(weights.read(module + ".bias"))),
        epsilon_(epsilon) {}

  at::Tensor operator()(const at::Tensor& x) const {
    return at::layer_norm(x, {x.size(1)}, weight_, bias_, epsilon_);
  }

 private:
  at::Tensor weight_;
  at::Tensor bias_;
  double epsilon_;
};

}  // namespace ainode
