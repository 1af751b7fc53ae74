#pragma once

#include <cstdint>
#include <vector>

#include "ainode/common/model_info/config_json.h"
#include "ainode/common/model_info/model_spec.h"

namespace ainode {

// TimesFM 2.5: a decoder over patches, which feeds its medians back against a cache of keys and
// values. Each series runs twice, once negated, and the two forecasts are averaged.
struct TimesFmSpec final : ModelSpec {
  static constexpr int64_t kSigns = 2;

  explicit TimesFmSpec(const ConfigJson& config);
  Work work(const RequestShape& shape) const override;
  std::vector<TensorShape> tensors() const override;

  // How much of the context is read, since the horizon needs positions too.
  int64_t used_context(const RequestShape& shape) const;
  // A head's outputs for one pass: [step][the mean, then the levels].
  int64_t head_outputs() const { return steps_per_pass * (1 + std::ssize(levels)); }

  int64_t width = 0;
  int64_t feed_forward_width = 0;
  int64_t heads = 0;
  int64_t layers = 0;
  double norm_epsilon = 0;
  // How many passes' steps the quantile head covers.
  int64_t quantile_passes = 0;
};

}  // namespace ainode
