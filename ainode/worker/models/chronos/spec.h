#pragma once

#include <cstdint>
#include <vector>

#include "ainode/common/model_info/config_json.h"
#include "ainode/common/model_info/unrolling_spec.h"

namespace ainode {

// What the Chronos families share: patches in, T5 blocks, quantiles out, and a horizon longer
// than one pass unrolled along several quantile paths.
struct ChronosSpec : UnrollingSpec {
  explicit ChronosSpec(const ConfigJson& config, bool with_relu = true);

  PassSize pass_size(const RequestShape& shape, int64_t context_length,
                     int64_t steps) const override;
  // The tokens of a row other than its context patches, in a pass that predicts `steps`.
  virtual int64_t tokens_besides_context(int64_t steps) const = 0;

  int64_t attention_width() const { return heads * head_width; }
  const std::vector<double>& path_levels(const RequestShape& shape) const final {
    return shape.follows_package ? all_path_levels : few_path_levels;
  }

  // If not, every activation is SiLU.
  bool has_relu = true;
  int64_t width = 0;
  int64_t feed_forward_width = 0;
  int64_t heads = 0;
  int64_t head_width = 0;
  int64_t encoder_layers = 0;
  double norm_epsilon = 0;
  // The package's path levels, and those for a request that need not follow the package.
  std::vector<double> all_path_levels;
  std::vector<double> few_path_levels;
};

// Chronos-2: an encoder that also attends across the rows of a request, and so takes covariates.
struct Chronos2Spec : ChronosSpec {
  explicit Chronos2Spec(const ConfigJson& config, bool with_relu = true);
  int64_t tokens_besides_context(int64_t steps) const override;
  std::vector<TensorShape> tensors() const override;

  double rotary_base = 0;
  double time_encoding_scale = 0;
  bool use_arcsinh = false;
};

// Chronos-Bolt: an encoder, and a decoder of one token that predicts all the steps of a pass.
struct ChronosBoltSpec final : ChronosSpec {
  explicit ChronosBoltSpec(const ConfigJson& config);
  int64_t tokens_besides_context(int64_t steps) const override;
  std::vector<TensorShape> tensors() const override;

  int64_t decoder_layers = 0;
  int64_t position_buckets = 0;
  int64_t position_max_distance = 0;
  // For each of `levels`, its place among the head's outputs. Empty if those ascend too.
  std::vector<int64_t> places_in_head;
};

}  // namespace ainode
