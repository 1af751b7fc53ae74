#pragma once

#include "ainode/worker/models/chronos/patches.h"
#include "ainode/worker/models/chronos3/spec.h"
#include "ainode/worker/models/normed_attention.h"

// How Chronos-3 rotates and scales its queries and keys. Attention along a row rotates a head's
// even pairs of channels, by position. Attention across rows rotates the odd pairs, by each row's
// phase. In both, a query grows with the logarithm of the number of its keys.
namespace ainode {

// With `future_only`, the future tokens are the only queries.
AttentionPlan plan_along_rows(const Chronos3Spec& spec, const Backend& backend,
                              const Patches& patches, bool future_only);

// For the tokens of `computed` that are in groups, of which there must be some. It lacks the
// rotations' tables, which come from SeriesPhases and differ in every layer.
AttentionPlan plan_across_rows(const Chronos3Spec& spec, const Backend& backend,
                               const TokenMap& computed, std::span<const IndexRange> groups);

// Finds the phase of each row in a group, for every head and odd pair. The phase is the angle of
// 1 + mean(u exp(i w age)) over the row's context patches, where u is a learnt signal of the patch,
// and w is the pair's speed. So rows whose cycles are in step attend to each other more.
class SeriesPhases {
 public:
  // The patches must have groups.
  SeriesPhases(const Chronos3Spec& spec, const Backend& backend, const Patches& patches);

  // `signals` is [tokens in groups, heads]. Returns the table for the plan across rows.
  at::Tensor table(const at::Tensor& signals) const;

 private:
  int64_t rows_;
  // [ages, 1, head width]: exp(i w age) as the real parts, then the imaginary ones.
  at::Tensor clock_;
  // By token: how many patches it lies before the REG token.
  at::Tensor ages_;
  // With queries of zero, attention gives the mean of each row's values.
  std::unique_ptr<Attention> mean_;
};

}  // namespace ainode
