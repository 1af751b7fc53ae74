#pragma once

#include <ATen/core/Tensor.h>

#include <memory>

#include "ainode/worker/backends/backend.h"
#include "ainode/worker/backends/head_rotations.h"

namespace ainode {

// What the NormedAttention layers of one kind share in a pass.
struct AttentionPlan {
  std::unique_ptr<Attention> attention;
  HeadRotations queries;
  HeadRotations keys;
  // If defined, only these tokens are queries, and the others just supply keys and values.
  at::Tensor queried_tokens;
};

// The sub-layer of self-attention that norms each head of its queries and keys before it rotates
// them. Its tensors are on the device.
struct NormedAttention {
  // Norms `hidden`, adds the result to it in place, and returns it. With `queried_tokens`, it
  // returns their new state, and leaves `hidden` as it is.
  at::Tensor run(const at::Tensor& hidden, const AttentionPlan& plan) const;

  const Backend& backend;
  Precision precision;
  double epsilon;
  at::Tensor input_norm;
  std::unique_ptr<Linear> queries;
  std::unique_ptr<Linear> keys_values;
  std::unique_ptr<Linear> output;
  // [heads, head width]
  at::Tensor query_norm;
  at::Tensor key_norm;
};

// The HeadRotations::table of plain rotations. Both arguments are [entries, heads or 1, pairs].
at::Tensor rotation_table(const at::Tensor& cosines, const at::Tensor& sines);

}  // namespace ainode
