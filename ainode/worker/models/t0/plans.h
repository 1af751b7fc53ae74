#pragma once

#include "ainode/worker/models/normed_attention.h"
#include "ainode/worker/models/t0/rows.h"

namespace ainode {

// Plans t0's attention. Along time it uses xPos: a rotation by position, and a factor that shrinks
// queries and grows keys with position, so that a score decays with distance.
//
// The weights pair neighbouring channels. These plans are for channels in the order of
// `pair_order`, in which partners lie half a head apart, as the backends need.
class T0Planner {
 public:
  T0Planner(const T0Spec& spec, const Backend& backend);

  // For each channel of a head, the checkpoint's channel that takes its place.
  static std::vector<int64_t> pair_order(int64_t head_width);

  // With `predicting_only`, the predicting tokens are the only queries.
  AttentionPlan along_time(const T0Rows::Kind& rows, bool is_causal, bool predicting_only) const;
  // For the tokens from the first group's on, where those of `known` follow those of `causal`.
  // Known covariates see only each other, and the other rows see all of their group.
  AttentionPlan across_rows(const TokenMap& causal, const TokenMap& known,
                            std::span<const T0Rows::Group> groups) const;

 private:
  HeadRotations rotations(const at::Tensor& table, const std::vector<int32_t>& positions) const;

  const Backend& backend_;
  int64_t head_width_;
  // By position. Position 0 changes nothing.
  at::Tensor query_table_;
  at::Tensor key_table_;
};

}  // namespace ainode
