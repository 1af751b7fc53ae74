#include "ainode/worker/models/timesfm/spec.h"

#include <cmath>

#include "ainode/common/base/text.h"
#include "ainode/common/base/units.h"
#include "ainode/common/model_info/config_fields.h"
#include "ainode/common/model_info/decoding_work.h"
#include "ainode/common/model_info/tensor_list.h"
#include "ainode/worker/models/family_table.h"

namespace ainode {

TimesFmSpec::TimesFmSpec(const ConfigJson& config)
    : width(vector_width(config, "hidden_size")),
      feed_forward_width(config.integer("intermediate_size", 1, kWidest)),
      heads(config.integer("num_attention_heads", 1, 256)),
      layers(config.integer("num_hidden_layers", 1, kMostLayers)),
      norm_epsilon(config.number("rms_norm_eps", 1e-30, 1)) {
  if (vector_width(config, "head_dim") * heads != width) {
    config.reject("head_dim", "hidden_size over num_attention_heads");
  }
  const auto multiple_of = [&](const std::string& key, int64_t unit) {
    const int64_t value = config.integer(key, unit, kWidest);
    if (value % unit != 0) config.reject(key, formatted("a multiple of {}", unit));
    return value;
  };
  patch_length = config.integer("patch_length", 1, 1024);
  steps_per_pass = multiple_of("horizon_length", patch_length);
  quantile_passes = multiple_of("quantile_horizon_length", steps_per_pass) / steps_per_pass;
  context_limit = config.integer("context_length", 2 * steps_per_pass, 1 << 20) - steps_per_pass;

  levels = read_levels(config);
  for (size_t i = 0; i < levels.size(); ++i) {
    if (levels.size() % 2 == 0 || std::abs(levels[i] + levels[levels.size() - 1 - i] - 1) > 1e-6) {
      config.reject("quantiles", "0.5 and pairs of levels that lie evenly about it");
    }
  }
}

int64_t TimesFmSpec::used_context(const RequestShape& shape) const {
  const int64_t room = context_limit + steps_per_pass - round_up(shape.horizon, steps_per_pass);
  return std::min(shape.context_length, std::max(room, divide_up(context_limit, 4)));
}

Work TimesFmSpec::work(const RequestShape& shape) const {
  Work work = decoding_work(*this, {layers, width, kSigns}, shape,
                            divide_up(used_context(shape), patch_length), {.rows = kSigns});
  // The summary, and the heads' outputs.
  work.state_bytes += kFloatBytes * kSigns * (2 * width + 2 * head_outputs());
  return work;
}

std::vector<TensorShape> TimesFmSpec::tensors() const {
  std::vector<TensorShape> tensors;
  add_residual_block(tensors, "tokenizer", 2 * patch_length, width, width);
  add_residual_block(tensors, "output_projection_point", width, width, head_outputs(),
                     /*with_biases=*/false);
  add_residual_block(tensors, "output_projection_quantiles", width, width,
                     quantile_passes * head_outputs(), /*with_biases=*/false);
  const Split columns = Split::of_channels(feed_forward_width, heads);
  for (int64_t i = 0; i < layers; ++i) {
    const std::string layer = formatted("stacked_xf.{}.", i);
    for (const char* norm : {"pre_attn", "post_attn", "pre_ff", "post_ff"}) {
      tensors.push_back({formatted("{}{}_ln.scale", layer, norm), {width}});
    }
    for (const char* scale : {"query_ln.scale", "key_ln.scale", "per_dim_scale.per_dim_scale"}) {
      tensors.push_back({formatted("{}attn.{}", layer, scale), {width / heads}});
    }
    tensors.push_back(
        {layer + "attn.qkv_proj.weight", {3 * width, width}, Split{.pieces = heads, .runs = 3}});
    tensors.push_back({layer + "attn.out.weight", {width, width}, Split{heads}.by_inputs()});
    tensors.push_back({layer + "ff0.weight", {feed_forward_width, width}, columns});
    tensors.push_back({layer + "ff1.weight", {width, feed_forward_width}, columns.by_inputs()});
  }
  return tensors;
}

ModelFamily describe_timesfm() {
  constexpr std::string_view kSmallConfig = R"({
    "hidden_size": 160, "intermediate_size": 160, "head_dim": 80, "num_attention_heads": 2,
    "num_hidden_layers": 3, "rms_norm_eps": 1e-6, "patch_length": 16, "horizon_length": 64,
    "quantile_horizon_length": 128, "context_length": 4096, "quantiles": [0.1, 0.5, 0.9]
  })";
  return {.name = "timesfm-2.5",
          .architecture = "TimesFmModelForPrediction",
          .parse = parse_as<TimesFmSpec>,
          .precisions = {Precision::kFloat32, Precision::kBfloat16, Precision::kInt8},
          .small_config = kSmallConfig,
          .published = {
              {"timesfm-2.5",
               "google/timesfm-2.5-200m-pytorch",
               "1d952420fba87f3c6dee4f240de0f1a0fbc790e3",
               "apache-2.0",
               16'256,
               {475, "cd3315b760d5cc7e278d7afdf41b897031ced888fc6c115bd9b3ac0ea2c47408"},
               {925181104, "2f776efe6245e42b24bc4153ffdf61810140210e4bd3b01fb21f7aa779ab6ce8"}}}};
}

}  // namespace ainode
