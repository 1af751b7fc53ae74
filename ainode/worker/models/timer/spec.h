#pragma once

#include <cstdint>
#include <vector>

#include "ainode/common/model_info/config_json.h"
#include "ainode/common/model_info/model_spec.h"

namespace ainode {

// What Timer and Sundial share: a causal decoder over patches, whose last token gives the next
// `steps_per_pass` values. Those are fed back against a cache of keys and values.
struct DecoderSpec : ModelSpec {
  // The longest context that either model was trained on.
  static constexpr int64_t kContextLimit = 2880;

  explicit DecoderSpec(const ConfigJson& config);

  int64_t width = 0;
  int64_t feed_forward_width = 0;
  int64_t heads = 0;
  int64_t layers = 0;

 protected:
  std::vector<TensorShape> decoder_tensors() const;
};

// Timer: a linear head gives a point forecast.
struct TimerSpec final : DecoderSpec {
  explicit TimerSpec(const ConfigJson& config);
  Work work(const RequestShape& shape) const override;
  std::vector<TensorShape> tensors() const override;
};

// Sundial: its head turns noise into a sample of the future, by flow matching.
struct SundialSpec final : DecoderSpec {
  static constexpr int64_t kTimeFeatures = 256;
  // How many iterations of the flow get their modulations from one matrix product.
  static constexpr int64_t kStepsPerStage = 10;

  explicit SundialSpec(const ConfigJson& config);
  Work work(const RequestShape& shape) const override;
  std::vector<TensorShape> tensors() const override;

  int64_t flow_blocks = 0;
  int64_t flow_steps = 0;
};

}  // namespace ainode
