#pragma once

#include <ATen/core/Tensor.h>

#include <memory>
#include <string>

#include "ainode/worker/models/chronos/patches.h"
#include "ainode/worker/models/chronos/spec.h"
#include "ainode/worker/models/residual_block.h"
#include "ainode/worker/models/weights.h"

namespace ainode {

// The parts that both Chronos families are made of. `hidden` is [tokens, width]; a sub-layer's
// `run` normalises it, and adds its result to it in place.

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
  explicit PatchEmbedding(const Weights& weights);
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
  // `hidden` has a token for each output patch.
  PendingOutput operator()(const at::Tensor& hidden, Patches patches) const;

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

// The sub-layer of two linear layers with a ReLU between.
class FeedForward {
 public:
  FeedForward(const ChronosSpec& spec, const Weights& weights, const std::string& layer,
              const std::string& module);
  void run(const at::Tensor& hidden) const;

 private:
  Norm norm_;
  std::unique_ptr<Linear> expand_;
  std::unique_ptr<Linear> contract_;
};

}  // namespace ainode
