#include "ainode/worker/models/t0/spec.h"

#include "ainode/common/base/text.h"
#include "ainode/common/base/units.h"
#include "ainode/common/model_info/config_fields.h"
#include "ainode/common/model_info/tensor_list.h"
#include "ainode/worker/models/family_table.h"

namespace ainode {
namespace {

constexpr std::string_view kSmallT0Config = R"({
  "embed_dim": 128, "mlp_hidden_dim": 256, "num_heads": 4, "num_layers": 4, "group_every_n": 2,
  "patch_size": 32, "quantile_levels": [0.1, 0.5, 0.9], "dropout": 0.1, "scaler_eps": 0.01,
  "scaler_eps_mode": "std_clamp", "xpos_scale_layout": "halves", "scaler_zero_no_value": false
})";

// The config names no limit. This is the one with which t0 was scored on fev-bench.
constexpr int64_t kT0Context = 8192;

// Whether the key has its `usual` text or is absent, as opposed to having the `other` text.
bool is_usual(const ConfigJson& config, const std::string& key, std::string_view usual,
              std::string_view other) {
  if (!config.has(key) || config.text(key) == usual) return true;
  if (config.text(key) != other) config.reject(key, formatted("{} or {}", usual, other));
  return false;
}

}  // namespace

T0Spec::T0Spec(const ConfigJson& config)
    : width(vector_width(config, "embed_dim")),
      feed_forward_width(config.integer("mlp_hidden_dim", 1, kWidest)),
      heads(config.integer("num_heads", 1, 256)),
      layers(config.integer("num_layers", 1, kMostLayers)),
      layers_per_group_layer(std::max<int64_t>(config.integer("group_every_n", -1, layers), 0)),
      use_arcsinh(config.boolean_or("scaler_use_arcsinh", true)),
      adds_epsilon_to_variance(is_usual(config, "scaler_eps_mode", "variance_offset", "std_clamp")),
      reads_missing_as_zero(config.boolean_or("scaler_zero_no_value", true)),
      decays_by_pair(is_usual(config, "xpos_scale_layout", "interleaved", "halves")) {
  if (width % (16 * heads) != 0)
    config.reject("num_heads", "such that each head has a multiple of 16 channels");
  if (layers_per_group_layer == 1) config.reject("group_every_n", "0, or else 2 or more");
  if (config.has("scaler_eps")) scaler_epsilon = config.number("scaler_eps", 1e-30, 1e6);
  levels = read_levels(config, "quantile_levels");
  context_limit = kT0Context;
  steps_per_pass = 1024;
  patch_length = config.integer("patch_size", 4, steps_per_pass);
  if (steps_per_pass % patch_length != 0) config.reject("patch_size", "a power of two");
}

PassSize T0Spec::pass_size(const RequestShape& shape, int64_t context_length, int64_t steps) const {
  const int64_t length = divide_up(context_length, patch_length) + divide_up(steps, patch_length);
  // Only a covariate can need a token for the last patch.
  const int64_t tokens = shape.rows * length - shape.targets;
  return {tokens, tokens * std::max(length, shape.rows), 0, shape.rows};
}

int64_t T0Spec::most_unrolled_context(const RequestShape& shape) const {
  return round_up(std::min(shape.context_length, context_limit), patch_length);
}

std::vector<TensorShape> T0Spec::tensors() const {
  std::vector<TensorShape> tensors;
  add_residual_block(tensors, "patch_encoder.projection", 3 * patch_length, width, width,
                     /*with_biases=*/true, ".mlp");
  tensors.push_back({"patch_encoder.type_embeddings.weight", {3, width}});
  const Split columns = Split::of_channels(feed_forward_width, heads);
  for (int64_t i = 0; i < layers; ++i) {
    const std::string layer = formatted("transformer.layers.{}.", i);
    const std::string attention = layer + "attention_block.attention.";
    tensors.push_back({layer + "attention_block.norm.scale", {width}});
    add_with_bias(tensors, attention + "wQKV", {3 * width, width},
                  Split{.pieces = heads, .runs = 3});
    tensors.push_back({attention + "q_norm.scale", {head_width()}});
    tensors.push_back({attention + "k_norm.scale", {head_width()}});
    add_with_bias(tensors, attention + "wO", {width, width}, Split{heads}.by_inputs());
    tensors.push_back({layer + "norm.scale", {width}});
    add_with_bias(tensors, layer + "mlp.0", {2 * feed_forward_width, width},
                  Split{.pieces = columns.pieces, .runs = 2});
    add_with_bias(tensors, layer + "mlp.2", {width, feed_forward_width}, columns.by_inputs());
  }
  tensors.push_back({"transformer.out_norm.scale", {width}});
  add_residual_block(tensors, "decoder", width, width, patch_length * std::ssize(levels),
                     /*with_biases=*/true, ".mlp");
  return tensors;
}

ModelFamily describe_t0() {
  return {
      .name = "t0",
      .architecture = "T0Forecaster",
      .telling_key = "group_every_n",
      .parse = parse_as<T0Spec>,
      .takes_covariates = true,
      .precisions = {Precision::kFloat32, Precision::kBfloat16, Precision::kInt8},
      .is_checked = false,
      .small_config = kSmallT0Config,
      .published = {
          unpinned_model("t0-alpha", "theforecastingcompany/t0-alpha", kT0Context, 102'000'000),
          unpinned_model("t0-beta", "theforecastingcompany/t0-beta", kT0Context, 256'000'000),
          unpinned_model("t0-gamma", "theforecastingcompany/t0-gamma", kT0Context, 256'000'000)}};
}

}  // namespace ainode
