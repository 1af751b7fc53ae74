#pragma once

#include <ATen/core/Tensor.h>

#include "ainode/worker/models/weights.h"

namespace ainode {

// The two-layer network with a skip connection that several families embed and project with:
// output(activation(hidden(x))) + residual(x)
class ResidualBlock {
 public:
  // With biases, and never of lower precision. The layers that read `x` are exact, and the output
  // layer, which in an embedding is nearly all the work, is as `nearly_in_float32` makes it.
  // `inner` comes between the module's name and those of the hidden and output layers.
  ResidualBlock(const Weights& weights, const std::string& module, Activation activation,
                const std::string& inner = "")
      : activation_(activation),
        hidden_(weights.in_float32().linear_with_bias(module + inner + ".hidden_layer")) {
    outputs_.push_back(weights.nearly_in_float32().linear_with_bias(
        module + inner + ".output_layer", inputs_after(activation)));
    residuals_.push_back(weights.in_float32().linear_with_bias(module + ".residual_layer"));
  }
  // With SiLU and no biases, and with its outputs in parts that can be computed separately.
  ResidualBlock(const Weights& weights, const std::string& module, int64_t parts)
      : hidden_(weights.linear(module + ".hidden_layer")),
        outputs_(weights.in_parts(module + ".output_layer", parts)),
        residuals_(weights.in_parts(module + ".residual_layer", parts)) {}

  at::Tensor operator()(const at::Tensor& x, int64_t part = 0) const {
    at::Tensor y = residuals_[part]->apply(x, Activation::kNone);
    outputs_[part]->add_to(hidden_->apply(x, activation_), y);
    return y;
  }

 private:
  Activation activation_ = Activation::kSilu;
  std::unique_ptr<Linear> hidden_;
  std::vector<std::unique_ptr<Linear>> outputs_;
  std::vector<std::unique_ptr<Linear>> residuals_;
};

}  // namespace ainode
