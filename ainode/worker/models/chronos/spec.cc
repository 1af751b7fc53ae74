#include "ainode/worker/models/chronos/spec.h"

#include <algorithm>
#include <cmath>

#include "ainode/common/base/text.h"
#include "ainode/common/base/units.h"
#include "ainode/common/model_info/config_fields.h"
#include "ainode/common/model_info/tensor_list.h"
#include "ainode/worker/models/family_table.h"

namespace ainode {
namespace {

// It serves both families, each of which ignores the other's keys.
constexpr std::string_view kSmallChronosConfig = R"({
  "d_model": 128, "d_ff": 512, "d_kv": 32, "num_heads": 4, "num_layers": 3, "num_decoder_layers": 2,
  "layer_norm_epsilon": 1e-6, "feed_forward_proj": "relu", "rope_theta": 10000,
  "relative_attention_num_buckets": 32, "relative_attention_max_distance": 128,
  "chronos_config": {
    "quantiles": [0.1, 0.3, 0.5, 0.7, 0.9], "context_length": 2048, "use_reg_token": true,
    "input_patch_size": 16, "input_patch_stride": 16, "output_patch_size": 16,
    "max_output_patches": 4, "prediction_length": 64, "use_arcsinh": true
  }
})";

// Fine-tuning can give Bolt a head for any levels, in any order.
std::vector<double> read_bolt_levels(const ConfigJson& chronos) {
  std::vector<double> levels = chronos.numbers("quantiles");
  std::ranges::sort(levels);
  if (levels.empty() || levels.size() > 1000 || levels.front() <= 0 || levels.back() >= 1 ||
      std::ranges::adjacent_find(levels) != levels.end()) {
    chronos.reject("quantiles", "different levels between 0 and 1");
  }
  if (levels.size() == 1 && levels.front() != 0.5)
    chronos.reject("quantiles", "0.5 or at least two levels, since a forecast needs a median");
  return levels;
}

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

ChronosSpec::ChronosSpec(const ConfigJson& config, bool with_relu)
    : has_relu(with_relu),
      width(vector_width(config, "d_model")),
      feed_forward_width(config.integer("d_ff", 1, kWidest)),
      heads(config.integer("num_heads", 1, 256)),
      head_width(vector_width(config, "d_kv")),
      encoder_layers(config.integer("num_layers", 1, kMostLayers)),
      norm_epsilon(config.number("layer_norm_epsilon", 1e-30, 1)) {
  if (has_relu && config.text("feed_forward_proj") != "relu")
    config.reject("feed_forward_proj", "relu");
  const ConfigJson chronos = config.object("chronos_config");
  context_limit = chronos.integer("context_length", 1, 1 << 20);
  patch_length = chronos.integer("input_patch_size", 1, 1024);
  chronos.integer("input_patch_stride", patch_length, patch_length);
  if (!chronos.boolean("use_reg_token")) chronos.reject("use_reg_token", "true");
}

PassSize ChronosSpec::pass_size(const RequestShape& shape, int64_t context_length,
                                int64_t steps) const {
  const int64_t length = divide_up(context_length, patch_length) + tokens_besides_context(steps);
  const int64_t tokens = shape.rows * length;
  const int64_t across_rows = takes_covariates && shape.rows > 1 ? shape.rows : 0;
  return {tokens, tokens * std::max(length, across_rows), 0, shape.rows};
}

Chronos2Spec::Chronos2Spec(const ConfigJson& config, bool with_relu)
    : ChronosSpec(config, with_relu), rotary_base(config.number("rope_theta", 1, 1e12)) {
  const ConfigJson chronos = config.object("chronos_config");
  steps_per_pass = chronos.integer("output_patch_size", patch_length, patch_length) *
                   chronos.integer("max_output_patches", 1, 1024);
  levels = read_levels(chronos);
  all_path_levels = {0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9};
  few_path_levels = all_path_levels;
  time_encoding_scale = chronos.has("time_encoding_scale")
                            ? chronos.number("time_encoding_scale", 1, 1e12)
                            : static_cast<double>(context_limit);
  use_arcsinh = chronos.boolean_or("use_arcsinh", false);
}

// The REG token and the future patches.
int64_t Chronos2Spec::tokens_besides_context(int64_t steps) const {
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
  const ConfigJson chronos = config.object("chronos_config");
  steps_per_pass = chronos.integer("prediction_length", 1, kWidest);
  levels = read_bolt_levels(chronos);
  if (const std::vector<double> listed = chronos.numbers("quantiles"); listed != levels) {
    for (const double level : levels)
      places_in_head.push_back(std::ranges::find(listed, level) - listed.begin());
  }
  all_path_levels = levels;
  // Three paths spread about as widely as all of them, if the outer two lie a twelfth of the way in
  // from the ends of the list. For the levels 0.1 to 0.9, that gives 1/6, 1/2 and 5/6.
  const auto level_at = [&](double share) {
    const double place = share * static_cast<double>(levels.size() - 1);
    const auto below = static_cast<size_t>(place);
    return std::lerp(levels[below], levels[below + 1], place - std::floor(place));
  };
  few_path_levels = levels;
  if (levels.size() > 3) few_path_levels = {level_at(1.0 / 12), level_at(0.5), level_at(11.0 / 12)};
  // Paths that all lie on one side of the median would drag each further pass to that side.
  if (levels.front() >= 0.5) few_path_levels = {levels.front()};
  if (levels.back() <= 0.5) few_path_levels = {levels.back()};
}

// The REG token. The decoder's one token runs later, in memory that the encoder has freed.
int64_t ChronosBoltSpec::tokens_besides_context(int64_t /*steps*/) const { return 1; }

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

ModelFamily describe_chronos2() {
  return {.name = "chronos-2",
          .architecture = "Chronos2Model",
          .python_class_prefix = "Chronos2",
          .parse = parse_as<Chronos2Spec>,
          .takes_covariates = true,
          .precisions = {Precision::kFloat32, Precision::kBfloat16, Precision::kInt8},
          .small_config = kSmallChronosConfig,
          .published = {
              {"chronos-2",
               "amazon/chronos-2",
               "915ec4364a8c2ad819c5cbfaf17fb092943969b0",
               "apache-2.0",
               8192,
               {1067, "ef1143bfdc9c0376d9a056eefca46cb4b1ec3d0ffacd541ff56feb40fb708031"},
               {477930472, "ddcda3c7508bf2528087723e98a20707cc04b7f370ae275a9fd88078ddba4f42"}},
              {.id = "chronos-2-small",
               .repository = "autogluon/chronos-2-small",
               .revision = "main",
               .licence = "apache-2.0",
               .context_limit = 8192,
               .weights = {.size_bytes = 112'000'000}}}};
}

ModelFamily describe_chronos_bolt() {
  return {.name = "chronos-bolt",
          .architecture = "ChronosBoltModelForForecasting",
          .parse = parse_as<ChronosBoltSpec>,
          .precisions = {Precision::kFloat32, Precision::kBfloat16, Precision::kInt8},
          .small_config = kSmallChronosConfig,
          .published = {
              {"chronos-bolt-tiny",
               "amazon/chronos-bolt-tiny",
               "b2a474ce261ca45f27a2113e01fc731cf34f9095",
               "apache-2.0",
               2048,
               {1120, "278f0086733031635fb1c861cb01c1bad6477420c7fcb19381a2993e335785e0"},
               {34622352, "75068728d376d2bec670379eeef4bfb4d24c0cfe24d957451f8d19b447030a32"}},
              {"chronos-bolt-mini",
               "amazon/chronos-bolt-mini",
               "45d786f01ea3f5a3aa89da750b4ffc276122e111",
               "apache-2.0",
               2048,
               {1120, "4299e93f30bb8d99d8f7dbaa39a1dfc6bf827ae67d4ef4c0b6ba4ca3df514980"},
               {84956096, "1a1a4297f132b808c5c7da24e3cce549d519c01ff5c2661fcad404baba018f24"}},
              {"chronos-bolt-small",
               "amazon/chronos-bolt-small",
               "a910a04544e1ca518777f0ebc30f0ca2a0ea08bb",
               "apache-2.0",
               2048,
               {1121, "9ca0ebbe049ccebacb0546361e8aa728f0cf104cd18d1838d78d296aa317bd21"},
               {190888824, "06a6a19bbe74bc10a9cd193bd4bf2bf638ae07f7e0d51653ae7ab8ea968a21dd"}},
              {"chronos-bolt-base",
               "amazon/chronos-bolt-base",
               "64e60f42d25e2774fb7b95e1f6ea8d9999d6dcd3",
               "apache-2.0",
               2048,
               {1123, "46f7e7e695569f67b06178faa4f236c281392945aa2d1bdf844442e57155530b"},
               {821203576, "31f875483a3215bc6880a0837ea608a13ce55f88ad90538c3cdd0b29aeb60b36"}}}};
}

}  // namespace ainode
