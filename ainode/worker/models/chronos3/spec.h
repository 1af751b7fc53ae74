#pragma once

#include "ainode/worker/models/chronos/spec.h"

namespace ainode {

// Chronos-3: Chronos-2's encoder, with SiLU, normed queries and keys, and quantiles that cannot
// cross.
struct Chronos3Spec final : Chronos2Spec {
  // What the frame token is made from; see frame_features.
  static constexpr int64_t kFrameFeatures = 11;

  explicit Chronos3Spec(const ConfigJson& config);

  Work work(const RequestShape& shape) const override;
  PassSize pass_size(const RequestShape& shape, int64_t context_length,
                     int64_t steps) const override;
  int64_t tokens_besides_context(int64_t steps) const override;
  std::vector<TensorShape> tensors() const override;

  // The shape that the network sees. Each step of a short request is repeated, which gives the
  // network more patches to look at.
  RequestShape upsampled(RequestShape shape) const;

  // Queries are multiplied by the logarithm of the number of keys, to these bases.
  double time_log_base = 0;
  double group_log_base = 0;
  // A checkpoint that can read text starts each row with two tokens that stand for no text, and a
  // frame token. Others have no prefix.
  int32_t prefix_tokens = 0;
  // Whether a row without values is ignored in finding the position of its group's prefix.
  bool anchor_skips_empty_rows = true;
};

}  // namespace ainode
