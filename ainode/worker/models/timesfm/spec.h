#pragma once

#include <cstdint>
#include <vector>

#include "ainode/common/model_info/config_json.h"
#include "ainode/common/model_info/model_spec.h"

namespace ainode {

// TimesFM 2.5: a decoder over patches, which feeds its medians back against a cache of keys and
// values. It is read as the timesfm package saves it, or as transformers does.
struct TimesFmSpec final : ModelSpec {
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
  double rotary_base = 10'000;
  // How many steps the history and the horizon may have together.
  int64_t positions = 0;
  // How many passes' steps the quantile head has outputs for.
  int64_t quantile_head_parts = 0;
  // How many passes take their spread from the quantile head: as many, or none.
  int64_t quantile_passes = 0;
  // With 2, each series also runs negated, and the two forecasts are averaged.
  int64_t signs = 2;
  // Whether a history with no negative value gets a forecast with none.
  bool keeps_nonnegative = true;
  // Such a checkpoint has its own names for tensors, and its queries, keys and values apart.
  bool is_from_transformers = false;

 private:
  void read_transformers_keys(const ConfigJson& config);
};

}  // namespace ainode
