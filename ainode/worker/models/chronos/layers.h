#pragma once

#include <ATen/core/Tensor.h>

#include <memory>
#include <string>

#include "ainode/common/base/text.h"
#include "ainode/worker/models/chronos/patches.h"
#include "ainode/worker/models/chronos/spec.h"
#include "ainode/worker/models/residual_block.h"
#include "ainode/worker/models/weights.h"

namespace ainode {

// The parts that the Chronos families are made of. `hidden` is [tokens, width]; a sub-layer's
// `run` normalises it, and adds its result to it in place.

inline Activation activation_of(const ChronosSpec& spec) {
  return spec.has_relu ? Activation::kRelu : Activation::kSilu;
}

inline std::string sub_layer(int64_t block, int index) {
  return formatted("encoder.block.{}.layer.{}", block, index);
}

// T5's RMS norm, for the layers that the same Weights make.
class Norm {
 public:
  Norm(const ChronosSpec& spec, const Weights& weights, const std::string& module);
  at::Tensor operator()(const at::Tensor& hidden) const;

 private:
  const Backend& backend_;
  at::Tensor weight_;
  double epsilon_;
  Precision precision_;
};

// Turns patches into tokens.
class PatchEmbedding {
 public:
  PatchEmbedding(const ChronosSpec& spec, const Weights& weights);
  at::Tensor operator()(const Patches& patches) const;

 private:
  const Backend& backend_;
  ResidualBlock block_;
  at::Tensor reg_token_;
};

// Turns the last layer's tokens into quantiles, and delivers them to the requests.
class QuantileHead {
 public:
  QuantileHead(const ChronosSpec& spec, const Weights& weights, const std::string& final_norm);
  // `hidden` has a token for each output patch. The result is [token][level][step].
  at::Tensor project(const at::Tensor& hidden) const { return block_(norm_(hidden)); }
  PendingOutput deliver(const at::Tensor& quantiles, Patches patches) const;
  PendingOutput operator()(const at::Tensor& hidden, Patches patches) const {
    return deliver(project(hidden), std::move(patches));
  }

 private:
  const Backend& backend_;
  Norm norm_;
  ResidualBlock block_;
};

// The sub-layer of multi-head self-attention.
class SelfAttention {
 public:
  SelfAttention(const ChronosSpec& spec, const Weights& weights, const std::string& layer,
                const std::string& module);
  void run(const at::Tensor& hidden, const Attention& attention) const;

 private:
  Norm norm_;
  std::unique_ptr<Linear> queries_keys_values_;
  std::unique_ptr<Linear> output_;
};

// Self-attention of tokens that each see only themselves. The softmax is 1, so what remains is the
// value and output projections, multiplied together beforehand.
class LoneAttention {
 public:
  LoneAttention(const ChronosSpec& spec, const Weights& weights, const std::string& layer,
                const std::string& module);
  void run(const at::Tensor& hidden) const;

 private:
  Norm norm_;
  std::unique_ptr<Linear> values_output_;
};

// The sub-layer of two linear layers with an activation between.
class FeedForward {
 public:
  FeedForward(const ChronosSpec& spec, const Weights& weights, const std::string& layer,
              const std::string& module);
  void run(const at::Tensor& hidden) const;

 private:
  Activation activation_;
  Norm norm_;
  std::unique_ptr<Linear> expand_;
  std::unique_ptr<Linear> contract_;
};

}  // namespace ainode
