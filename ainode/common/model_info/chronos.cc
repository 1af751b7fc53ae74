#include "ainode/common/model_info/chronos.h"

#include <algorithm>

#include "ainode/common/base/text.h"
#include "ainode/common/base/units.h"
#include "ainode/common/model_info/config_fields.h"
#include "ainode/common/model_info/tensor_list.h"

namespace ainode {
namespace {

// Lists a checkpoint's tensors by the modules that hold them.
class TensorList {
 public:
  explicit TensorList(const ChronosSpec& spec) : spec_(spec) {}

  void weight(const std::string& module, std::vector<int64_t> dimensions,
              std::optional<Split> split = std::nullopt) {
    tensors_.push_back({module + ".weight", std::move(dimensions), split});
  }

  void patch_embeddings(int64_t features, int64_t outputs) {
    weight("shared", {2, spec_.width});
    add_residual_block(tensors_, "input_patch_embedding", features, spec_.feed_forward_width,
                       spec_.width);
    add_residual_block(tensors_, "output_patch_embedding", spec_.width, spec_.feed_forward_width,
                       outputs);
  }

  void attention(const std::string& layer, std::string_view module) {
    weight(layer + ".layer_norm", {spec_.width});
    const Split heads{spec_.heads};
    for (const char* projection : {".q", ".k", ".v"}) {
      weight(formatted("{}.{}{}", layer, module, projection),
             {spec_.attention_width(), spec_.width}, heads);
    }
    weight(formatted("{}.{}.o", layer, module), {spec_.width, spec_.attention_width()},
           heads.by_inputs());
  }

  void feed_forward(const std::string& layer, std::string_view module) {
    weight(layer + ".layer_norm", {spec_.width});
    const Split columns = Split::of_channels(spec_.feed_forward_width, spec_.heads);
    weight(formatted("{}.{}.wi", layer, module), {spec_.feed_forward_width, spec_.width}, columns);
    weight(formatted("{}.{}.wo", layer, module), {spec_.width, spec_.feed_forward_width},
           columns.by_inputs());
  }

  std::vector<TensorShape> take() { return std::move(tensors_); }

 private:
  const ChronosSpec& spec_;
  std::vector<TensorShape> tensors_;
};

}  // namespace

ChronosSpec::ChronosSpec(const ConfigJson& config)
    : width(vector_width(config, "d_model")),
      feed_forward_width(config.integer("d_ff", 1, kWidest)),
      heads(config.integer("num_heads", 1, 256)),
      head_width(vector_width(config, "d_kv")),
      encoder_layers(config.integer("num_layers", 1, kMostLayers)),
      norm_epsilon(config.number("layer_norm_epsilon", 1e-30, 1)) {
  if (config.text("feed_forward_proj") != "relu") config.reject("feed_forward_proj", "relu");
  const ConfigJson chronos = config.object("chronos_config");
  levels = read_levels(chronos);
  context_limit = chronos.integer("context_length", 1, 1 << 20);
  patch_length = chronos.integer("input_patch_size", 1, 1024);
  chronos.integer("input_patch_stride", patch_length, patch_length);
  if (!chronos.boolean("use_reg_token")) chronos.reject("use_reg_token", "true");
}

Work ChronosSpec::work(const RequestShape& shape) const {
  const auto pass = [&](int64_t paths, int64_t context_length, int64_t steps) {
    const int64_t length = divide_up(context_length, patch_length) + tokens_after_context(steps);
    const int64_t tokens = paths * shape.rows * length;
    const int64_t across_rows = takes_covariates && shape.rows > 1 ? shape.rows : 0;
    return PassSize{tokens, tokens * std::max(length, across_rows), 0, paths * shape.rows};
  };
  const int64_t first_steps = std::min(shape.horizon, steps_per_pass);
  const int64_t known_steps = shape.rows > shape.targets ? shape.horizon : 0;

  Work work;
  work.passes = divide_up(shape.horizon, steps_per_pass);
  work.first_pass = pass(1, shape.context_length, first_steps);
  work.input_bytes = kDoubleBytes * shape.rows * (shape.context_length + known_steps);
  work.output_bytes = kDoubleBytes * shape.targets * std::ssize(levels) * shape.horizon;

  const int64_t paths = work.passes > 1 ? std::ssize(path_levels) : 1;
  const int64_t last_context =
      std::min(context_limit, shape.context_length + (work.passes - 1) * steps_per_pass);
  if (work.passes > 1) {
    work.later_pass = pass(paths, last_context, std::min(shape.horizon - first_steps, first_steps));
  }
  const int64_t path_values = last_context + first_steps + std::ssize(levels) * first_steps;
  work.state_bytes =
      work.input_bytes + work.output_bytes + kDoubleBytes * paths * shape.rows * path_values;
  return work;
}

Chronos2Spec::Chronos2Spec(const ConfigJson& config)
    : ChronosSpec(config), rotary_base(config.number("rope_theta", 1, 1e12)) {
  const ConfigJson chronos = config.object("chronos_config");
  family = kFamily;
  takes_covariates = true;
  steps_per_pass = chronos.integer("output_patch_size", patch_length, patch_length) *
                   chronos.integer("max_output_patches", 1, 1024);
  path_levels = {0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9};
  time_encoding_scale = chronos.has("time_encoding_scale")
                            ? chronos.number("time_encoding_scale", 1, 1e12)
                            : static_cast<double>(context_limit);
  use_arcsinh = chronos.has("use_arcsinh") && chronos.boolean("use_arcsinh");
}

// The REG token and the future patches.
int64_t Chronos2Spec::tokens_after_context(int64_t steps) const {
  return 1 + divide_up(steps, patch_length);
}

std::vector<TensorShape> Chronos2Spec::tensors() const {
  TensorList list(*this);
  list.patch_embeddings(3 * patch_length, std::ssize(levels) * patch_length);
  for (int64_t i = 0; i < encoder_layers; ++i) {
    list.attention(formatted("encoder.block.{}.layer.0", i), "self_attention");
    list.attention(formatted("encoder.block.{}.layer.1", i), "self_attention");
    list.feed_forward(formatted("encoder.block.{}.layer.2", i), "mlp");
  }
  list.weight("encoder.final_layer_norm", {width});
  return list.take();
}

ChronosBoltSpec::ChronosBoltSpec(const ConfigJson& config)
    : ChronosSpec(config),
      decoder_layers(config.integer("num_decoder_layers", 1, kMostLayers)),
      position_buckets(config.integer("relative_attention_num_buckets", 4, 1024)),
      position_max_distance(
          config.integer("relative_attention_max_distance", position_buckets, kWidest)) {
  family = kFamily;
  steps_per_pass = config.object("chronos_config").integer("prediction_length", 1, kWidest);
  path_levels = levels;
}

// The REG token. The decoder's one token runs later, in memory that the encoder has freed.
int64_t ChronosBoltSpec::tokens_after_context(int64_t /*steps*/) const { return 1; }

std::vector<TensorShape> ChronosBoltSpec::tensors() const {
  TensorList list(*this);
  list.patch_embeddings(2 * patch_length, std::ssize(levels) * steps_per_pass);
  list.weight("encoder.block.0.layer.0.SelfAttention.relative_attention_bias",
              {position_buckets, heads}, Split{.pieces = heads, .dimension = 1});
  for (int64_t i = 0; i < encoder_layers; ++i) {
    list.attention(formatted("encoder.block.{}.layer.0", i), "SelfAttention");
    list.feed_forward(formatted("encoder.block.{}.layer.1", i), "DenseReluDense");
  }
  for (int64_t i = 0; i < decoder_layers; ++i) {
    list.attention(formatted("decoder.block.{}.layer.0", i), "SelfAttention");
    list.attention(formatted("decoder.block.{}.layer.1", i), "EncDecAttention");
    list.feed_forward(formatted("decoder.block.{}.layer.2", i), "DenseReluDense");
  }
  list.weight("encoder.final_layer_norm", {width});
  list.weight("decoder.final_layer_norm", {width});
  return list.take();
}

}  // namespace ainode
