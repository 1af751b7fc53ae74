#pragma once

#include "ainode/common/model_info/config_json.h"
#include "ainode/common/model_info/unrolling_spec.h"

namespace ainode {

// t0: a decoder whose layers attend either along time or across the rows of a request. A token
// predicts the patch after its own, so empty tokens for the horizon give all its steps in one pass.
struct T0Spec final : UnrollingSpec {
  explicit T0Spec(const ConfigJson& config);

  PassSize pass_size(const RequestShape& shape, int64_t context_length,
                     int64_t steps) const override;
  const std::vector<double>& path_levels(const RequestShape& /*shape*/) const override {
    return levels;
  }
  // A later pass reads as many patches as the first did.
  int64_t most_unrolled_context(const RequestShape& shape) const override;
  std::vector<TensorShape> tensors() const override;

  int64_t head_width() const { return width / heads; }
  bool attends_across_rows(int64_t layer) const {
    return layers_per_group_layer > 0 && (layer + 1) % layers_per_group_layer == 0;
  }

  int64_t width = 0;
  int64_t feed_forward_width = 0;
  int64_t heads = 0;
  int64_t layers = 0;
  // 0 if no layer attends across rows.
  int64_t layers_per_group_layer = 0;

  bool use_arcsinh = true;
  // Keeps a deviation away from 0: it is added to a running variance, or else is the least
  // deviation.
  double scaler_epsilon = 0.1;
  bool adds_epsilon_to_variance = true;
  // Whether a step without a value is read as 0, or else as the value 0 after scaling.
  bool reads_missing_as_zero = true;
  // Whether xPos gives one decay to the two channels of a pair, or to channels half a head apart.
  bool decays_by_pair = true;
};

}  // namespace ainode
