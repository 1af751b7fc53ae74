#include "ainode/worker/models/timer/spec.h"

#include "ainode/common/base/text.h"
#include "ainode/common/base/units.h"
#include "ainode/common/model_info/config_fields.h"
#include "ainode/common/model_info/decoding_work.h"
#include "ainode/common/model_info/tensor_list.h"
#include "ainode/worker/models/family_table.h"

namespace ainode {
namespace {

// It serves both families. Timer ignores the last two keys.
constexpr std::string_view kSmallDecoderConfig = R"({
  "hidden_size": 160, "intermediate_size": 160, "num_attention_heads": 2, "num_hidden_layers": 3,
  "hidden_act": "silu", "input_token_len": 16, "output_token_lens": [64],
  "flow_loss_depth": 2, "num_sampling_steps": 12
})";

}  // namespace

DecoderSpec::DecoderSpec(const ConfigJson& config)
    : width(vector_width(config, "hidden_size")),
      feed_forward_width(config.integer("intermediate_size", 1, kWidest)),
      heads(config.integer("num_attention_heads", 1, 256)),
      layers(config.integer("num_hidden_layers", 1, kMostLayers)) {
  if (width % (16 * heads) != 0) {
    config.reject("num_attention_heads", "such that each head has a multiple of 16 channels");
  }
  if (config.text("hidden_act") != "silu") config.reject("hidden_act", "silu");
  context_limit = kContextLimit;
  patch_length = config.integer("input_token_len", 2, 1024);
  const std::vector<int64_t> lengths = config.sizes("output_token_lens");
  if (lengths.size() != 1 || lengths[0] < 1 || lengths[0] > kWidest ||
      lengths[0] % patch_length != 0) {
    config.reject("output_token_lens", "a list of one multiple of input_token_len");
  }
  steps_per_pass = lengths[0];
  options = {"revin"};
}

std::vector<TensorShape> DecoderSpec::decoder_tensors() const {
  std::vector<TensorShape> tensors;
  const Split columns = Split::of_channels(feed_forward_width, heads);
  for (int64_t i = 0; i < layers; ++i) {
    const std::string layer = formatted("model.layers.{}.", i);
    for (const char* module : {"self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"}) {
      add_with_bias(tensors, layer + module, {width, width}, Split{heads});
    }
    tensors.push_back(
        {layer + "self_attn.o_proj.weight", {width, width}, Split{heads}.by_inputs()});
    tensors.push_back({layer + "ffn_layer.gate_proj.weight", {feed_forward_width, width}, columns});
    tensors.push_back({layer + "ffn_layer.up_proj.weight", {feed_forward_width, width}, columns});
    tensors.push_back(
        {layer + "ffn_layer.down_proj.weight", {width, feed_forward_width}, columns.by_inputs()});
    for (const char* norm : {"norm1", "norm2"}) add_with_bias(tensors, layer + norm, {width});
  }
  add_with_bias(tensors, "model.norm", {width});
  return tensors;
}

TimerSpec::TimerSpec(const ConfigJson& config) : DecoderSpec(config) {
  least_context = patch_length;
}

Work TimerSpec::work(const RequestShape& shape) const {
  return decoding_work(*this, {layers, width}, shape,
                       std::max<int64_t>(shape.context_length / patch_length, 1), {.rows = 1});
}

std::vector<TensorShape> TimerSpec::tensors() const {
  std::vector<TensorShape> tensors = decoder_tensors();
  tensors.push_back({"model.embed_layer.emb.weight", {width, patch_length}});
  tensors.push_back({"lm_heads.0.weight", {steps_per_pass, width}});
  return tensors;
}

SundialSpec::SundialSpec(const ConfigJson& config)
    : DecoderSpec(config),
      flow_blocks(config.integer("flow_loss_depth", 1, 32)),
      flow_steps(config.integer("num_sampling_steps", 1, 1000)) {
  options.insert(options.end(), {"num_samples", "seed"});
}

// A row is a sample. A stage's modulations count as the samples that would take as much memory.
Work SundialSpec::work(const RequestShape& shape) const {
  const int64_t modulations = (3 * flow_blocks + 2) * width;
  const int64_t sample_floats = 2 * steps_per_pass + 2 * width + std::max(width, steps_per_pass);
  const int64_t stage_floats = std::min(kStepsPerStage, flow_steps) * (modulations + width);
  const int64_t head_products =
      flow_steps * (modulations + shape.samples * 2 * (steps_per_pass + flow_blocks * width));
  const int64_t token_products = layers * (4 * width + 3 * feed_forward_width);
  return decoding_work(*this, {layers, width}, shape, divide_up(shape.context_length, patch_length),
                       {.rows = shape.samples + divide_up(stage_floats, sample_floats),
                        .further_effort = divide_up(head_products, token_products)});
}

std::vector<TensorShape> SundialSpec::tensors() const {
  std::vector<TensorShape> tensors = decoder_tensors();
  const auto add = [&](const std::string& module, const std::vector<int64_t>& dimensions) {
    add_with_bias(tensors, module, dimensions);
  };
  add_residual_block(tensors, "model.embed_layer", 2 * patch_length, feed_forward_width, width);
  const std::string net = "flow_loss.net.";
  add(net + "time_embed.mlp.0", {width, kTimeFeatures});
  add(net + "time_embed.mlp.2", {width, width});
  add(net + "cond_embed", {width, width});
  add(net + "input_proj", {width, steps_per_pass});
  for (int64_t i = 0; i < flow_blocks; ++i) {
    const std::string block = formatted("{}res_blocks.{}.", net, i);
    add(block + "in_ln", {width});
    add(block + "mlp.0", {width, width});
    add(block + "mlp.2", {width, width});
    add(block + "adaLN_modulation.1", {3 * width, width});
  }
  add(net + "final_layer.adaLN_modulation.1", {2 * width, width});
  add(net + "final_layer.linear", {steps_per_pass, width});
  return tensors;
}

ModelFamily describe_timer() {
  return {.name = "timer",
          .architecture = "TimerForPrediction",
          .python_class_prefix = "Timer",
          .parse = parse_as<TimerSpec>,
          .output = Output::kPoint,
          .is_checked = false,
          .small_config = kSmallDecoderConfig,
          .published = {{.id = "timer",
                         .repository = "thuml/timer-base-84m",
                         .revision = "main",
                         .context_limit = DecoderSpec::kContextLimit,
                         .weights = {.size_bytes = 336'568'320}}}};
}

ModelFamily describe_sundial() {
  return {.name = "sundial",
          .architecture = "SundialForPrediction",
          .python_class_prefix = "Sundial",
          .parse = parse_as<SundialSpec>,
          .output = Output::kSamples,
          .is_checked = false,
          .small_config = kSmallDecoderConfig,
          .published = {{.id = "sundial",
                         .repository = "thuml/sundial-base-128m",
                         .revision = "main",
                         .licence = "apache-2.0",
                         .context_limit = DecoderSpec::kContextLimit,
                         .weights = {.size_bytes = 513'318'720}}}};
}

}  // namespace ainode
