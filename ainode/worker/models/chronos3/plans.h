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

// For the tokens of `computed` that are in groups, of which there must be some. `table` is that of
// the batch's SeriesPhases.
AttentionPlan plan_across_rows(const Chronos3Spec& spec, const Backend& backend,
                               const TokenMap& computed, std::span<const IndexRange> groups,
                               const at::Tensor& table);

// Finds the phase of each row in a group, for every head and odd pair. The phase is the angle of
// 1 + mean(u exp(i w age)) over the row's context patches, where u is a learnt signal of the patch,
// and w is the pair's speed. So rows whose cycles are in step attend to each other more.
class SeriesPhases {
 public:
  // The patches must have groups.
  SeriesPhases(const Chronos3Spec& spec, const Backend& backend, const Patches& patches,
               int64_t heads);

  // A HeadRotations::table. Entry 0 turns nothing, and each row's own entry follows.
  const at::Tensor& table() const { return table_; }
  // Rewrites the table for one layer. `signals` is [tokens in groups, heads].
  void update(const at::Tensor& signals);

 private:
  int64_t rows_;
  // [ages, 1, head width]: exp(i w age) as the real parts, then the imaginary ones.
  at::Tensor clock_;
  // By token: how many patches it lies before the REG token.
  at::Tensor ages_;
  // With queries of zero, attention gives the mean of each row's values.
  std::unique_ptr<Attention> mean_;
  at::Tensor table_;
};

}  // namespace ainode
