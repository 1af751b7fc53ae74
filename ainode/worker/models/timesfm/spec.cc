#include "ainode/worker/models/timesfm/spec.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "ainode/common/base/text.h"
#include "ainode/common/base/units.h"
#include "ainode/common/model_info/config_fields.h"
#include "ainode/common/model_info/decoding_work.h"
#include "ainode/common/model_info/tensor_list.h"
#include "ainode/worker/models/family_table.h"

namespace ainode {
namespace {

constexpr std::string_view kTransformersClass = "TimesFm2_5ModelForPrediction";

// The names under which transformers saves the tensor that the timesfm package calls `name`.
std::vector<std::string> names_in_transformers(std::string name) {
  constexpr auto kRenamings = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"tokenizer.", "model.input_ff_layer."},
      {".hidden_layer.", ".input_layer."},
      {"stacked_xf.", "model.layers."},
      {".pre_attn_ln.scale", ".input_layernorm.weight"},
      {".post_attn_ln.scale", ".post_attention_layernorm.weight"},
      {"_ff_ln.scale", "_feedforward_layernorm.weight"},
      {".attn.", ".self_attn."},
      {".out.", ".o_proj."},
      {".query_ln.scale", ".q_norm.weight"},
      {".key_ln.scale", ".k_norm.weight"},
      {".per_dim_scale.per_dim_scale", ".scaling"},
  });
  const auto replaced = [](std::string text, std::string_view from, std::string_view to) {
    if (const size_t at = text.find(from); at != std::string::npos)
      text.replace(at, from.size(), to);
    return text;
  };
  for (const auto& [from, to] : kRenamings) name = replaced(std::move(name), from, to);
  // transformers renamed these two layers after the model was published, and reads both names.
  const std::string latest = replaced(replaced(name, ".ff0.", ".mlp.fc1."), ".ff1.", ".mlp.fc2.");
  if (latest == name) return {name};
  return {latest, replaced(name, ".ff", ".mlp.ff")};
}

// Earlier versions of transformers have these keys at the top of the config.
double read_rotary_base(const ConfigJson& config, double usual) {
  if (config.has("rope_scaling")) config.reject("rope_scaling", "null");
  if (config.has("partial_rotary_factor")) config.number("partial_rotary_factor", 1, 1);
  double base = config.has("rope_theta") ? config.number("rope_theta", 1, 1e12) : usual;
  if (!config.has("rope_parameters")) return base;
  const ConfigJson rope = config.object("rope_parameters");
  for (const std::string& key : rope.keys()) {
    if (key == "rope_theta") {
      base = rope.number(key, 1, 1e12);
    } else if (key == "rope_type") {
      if (rope.text(key) != "default") rope.reject(key, "default");
    } else if (rope.has(key)) {
      rope.reject(key, "left out");
    }
  }
  return base;
}

}  // namespace

TimesFmSpec::TimesFmSpec(const ConfigJson& config)
    : width(vector_width(config, "hidden_size")),
      feed_forward_width(config.integer("intermediate_size", 1, kWidest)),
      heads(config.integer("num_attention_heads", 1, 256)),
      layers(config.integer("num_hidden_layers", 1, kMostLayers)),
      norm_epsilon(config.number("rms_norm_eps", 1e-30, 1)),
      is_from_transformers(std::ranges::count(config.texts("architectures"), kTransformersClass) >
                           0) {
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
  const char* head_key = is_from_transformers ? "output_quantile_len" : "quantile_horizon_length";
  quantile_head_parts = multiple_of(head_key, steps_per_pass) / steps_per_pass;
  quantile_passes = quantile_head_parts;
  positions = config.integer(is_from_transformers ? "max_position_embeddings" : "context_length",
                             2 * steps_per_pass, 1 << 20);
  context_limit = positions - steps_per_pass;

  levels = read_levels(config);
  for (size_t i = 0; i < levels.size(); ++i) {
    if (levels.size() % 2 == 0 || std::abs(levels[i] + levels[levels.size() - 1 - i] - 1) > 1e-6) {
      config.reject("quantiles", "0.5 and pairs of levels that lie evenly about it");
    }
  }
  if (is_from_transformers) read_transformers_keys(config);
}

void TimesFmSpec::read_transformers_keys(const ConfigJson& config) {
  if (const std::string name = config.text("activation"); name != "swish" && name != "silu")
    config.reject("activation", "swish");
  for (const char* key : {"use_bias", "attention_bias"}) {
    if (config.boolean(key)) config.reject(key, "false");
  }
  if (config.integer("num_key_value_heads", 1, 256) != heads)
    config.reject("num_key_value_heads", "the same as num_attention_heads");
  // The heads' first channel is the mean.
  const int64_t median = 1 + std::ssize(levels) / 2;
  if (config.integer("decode_index", 0, kWidest) != median)
    config.reject("decode_index", formatted("{}, which is the median's", median));

  // Here the key counts the history alone.
  context_limit = std::min(context_limit, config.integer("context_length", 1, 1 << 20));
  rotary_base = read_rotary_base(config, rotary_base);
  if (!config.boolean("use_continuous_quantile_head")) quantile_passes = 0;
  if (!config.boolean("force_flip_invariance")) signs = 1;
  keeps_nonnegative = config.boolean("infer_is_positive");
}

int64_t TimesFmSpec::used_context(const RequestShape& shape) const {
  const int64_t room = positions - round_up(shape.horizon, steps_per_pass);
  return std::min(shape.context_length, std::max(room, divide_up(context_limit, 4)));
}

Work TimesFmSpec::work(const RequestShape& shape) const {
  Work work = decoding_work(*this, {layers, width, signs}, shape,
                            divide_up(used_context(shape), patch_length), {.rows = signs});
  // The summary, and the heads' outputs.
  work.state_bytes += kFloatBytes * signs * (2 * width + 2 * head_outputs());
  return work;
}

std::vector<TensorShape> TimesFmSpec::tensors() const {
  std::vector<TensorShape> tensors;
  add_residual_block(tensors, "tokenizer", 2 * patch_length, width, width);
  add_residual_block(tensors, "output_projection_point", width, width, head_outputs(),
                     /*with_biases=*/false);
  add_residual_block(tensors, "output_projection_quantiles", width, width,
                     quantile_head_parts * head_outputs(), /*with_biases=*/false);
  const Split columns = Split::of_channels(feed_forward_width, heads);
  for (int64_t i = 0; i < layers; ++i) {
    const std::string layer = formatted("stacked_xf.{}.", i);
    for (const char* norm : {"pre_attn", "post_attn", "pre_ff", "post_ff"}) {
      tensors.push_back({formatted("{}{}_ln.scale", layer, norm), {width}});
    }
    for (const char* scale : {"query_ln.scale", "key_ln.scale", "per_dim_scale.per_dim_scale"}) {
      tensors.push_back({formatted("{}attn.{}", layer, scale), {width / heads}});
    }
    if (is_from_transformers) {
      for (const char* part : {"q", "k", "v"})
        tensors.push_back(
            {formatted("{}attn.{}_proj.weight", layer, part), {width, width}, Split{heads}});
    } else {
      tensors.push_back(
          {layer + "attn.qkv_proj.weight", {3 * width, width}, Split{.pieces = heads, .runs = 3}});
    }
    tensors.push_back({layer + "attn.out.weight", {width, width}, Split{heads}.by_inputs()});
    tensors.push_back({layer + "ff0.weight", {feed_forward_width, width}, columns});
    tensors.push_back({layer + "ff1.weight", {width, feed_forward_width}, columns.by_inputs()});
  }
  if (is_from_transformers) {
    for (TensorShape& tensor : tensors) tensor.saved_as = names_in_transformers(tensor.name);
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
          .ported_architecture = kTransformersClass,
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
