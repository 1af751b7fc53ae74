#include "ainode/worker/models/chronos3/spec.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "ainode/common/base/text.h"
#include "ainode/common/base/units.h"
#include "ainode/common/model_info/tensor_list.h"
#include "ainode/worker/models/family_table.h"

namespace ainode {
namespace {

constexpr std::string_view kSmallChronos3Config = R"({
  "d_model": 128, "d_ff": 512, "d_kv": 32, "num_heads": 4, "num_layers": 3,
  "layer_norm_epsilon": 1e-6, "rope_theta": 10000, "logn_ref_time": 129, "logn_ref_group": 16,
  "dropout_rate": 0, "use_aggregation_head": false, "text_config": {"embed_dim": 8},
  "chronos_config": {
    "quantiles": [0.1, 0.3, 0.5, 0.7, 0.9], "context_length": 2048, "use_reg_token": true,
    "input_patch_size": 16, "input_patch_stride": 16, "output_patch_size": 16,
    "max_output_patches": 8, "use_arcsinh": true
  }
})";

constexpr int64_t kChronos3Context = 32'768;
// A request is forecast as it is, and upside down.
constexpr int64_t kSigns = 2;

double log_base(const ConfigJson& config, const std::string& key, double usual) {
  return config.has(key) ? config.number(key, 1.001, 1e12) : usual;
}

}  // namespace

Chronos3Spec::Chronos3Spec(const ConfigJson& config)
    : Chronos2Spec(config, /*with_relu=*/false),
      time_log_base(log_base(config, "logn_ref_time", 129)),
      group_log_base(log_base(config, "logn_ref_group", 16)) {
  const ConfigJson chronos = config.object("chronos_config");
  use_arcsinh = chronos.boolean_or("use_arcsinh", true);
  const auto are_opposite = [](double low, double high) { return std::abs(low + high - 1) < 1e-6; };
  if (levels.size() < 3 || levels.size() % 2 == 0 ||
      !std::ranges::equal(levels, std::views::reverse(levels), are_opposite)) {
    chronos.reject("quantiles", "0.5 and levels that lie symmetrically around it");
  }
  if (!config.has("text_config")) return;
  prefix_tokens = 3;
  anchor_skips_empty_rows =
      config.object("text_config").boolean_or("anchor_skips_unobserved_rows", true);
}

RequestShape Chronos3Spec::upsampled(RequestShape shape) const {
  constexpr int64_t kRepeats = 4;
  constexpr int64_t kMostHistory = 1024;
  if (kRepeats * shape.horizon <= steps_per_pass &&
      shape.context_length <= std::min(kMostHistory, context_limit / kRepeats)) {
    shape.context_length *= kRepeats;
    shape.horizon *= kRepeats;
  }
  return shape;
}

Work Chronos3Spec::work(const RequestShape& shape) const {
  const Work one_sign = Chronos2Spec::work(upsampled(shape));
  Work work = Chronos2Spec::work(shape);
  work.first_pass = one_sign.first_pass * kSigns;
  work.later_pass = one_sign.later_pass * kSigns;
  work.state_bytes = work.output_bytes + kSigns * one_sign.state_bytes;
  return work;
}

PassSize Chronos3Spec::pass_size(const RequestShape& shape, int64_t context_length,
                                 int64_t steps) const {
  PassSize size = Chronos2Spec::pass_size(shape, context_length, steps);
  // With a hundred levels, the head takes more memory for an output patch than the layers do.
  size.rows *= divide_up(steps, patch_length);
  return size;
}

int64_t Chronos3Spec::tokens_besides_context(int64_t steps) const {
  return prefix_tokens + Chronos2Spec::tokens_besides_context(steps);
}

std::vector<TensorShape> Chronos3Spec::tensors() const {
  std::vector<TensorShape> tensors = Chronos2Spec::tensors();
  for (int64_t block = 0; block < encoder_layers; ++block) {
    const std::string layers = formatted("encoder.block.{}.layer.", block);
    for (const char* attention : {"0.self_attention.", "1.self_attention."}) {
      tensors.push_back({layers + attention + "q_norm.weight", {head_width}});
      tensors.push_back({layers + attention + "k_norm.weight", {head_width}});
      tensors.push_back({layers + attention + "logn_gain", {heads}, Split{heads}});
    }
    tensors.push_back({layers + "1.series_rope.signal", {heads, width}, Split{heads}});
  }
  if (prefix_tokens > 0) {
    tensors.push_back({"text.sentinel.weight", {1, width}});
    add_residual_block(tensors, "frame.mlp", kFrameFeatures, feed_forward_width, width);
  }
  return tensors;
}

ModelFamily describe_chronos3() {
  return {
      .name = "chronos-3",
      .architecture = "Chronos3Model",
      .parse = parse_as<Chronos3Spec>,
      .takes_covariates = true,
      .precisions = {Precision::kFloat32, Precision::kBfloat16, Precision::kInt8},
      .is_checked = false,
      .small_config = kSmallChronos3Config,
      .published = {
          unpinned_model("chronos-3-tiny", "amazon/chronos-3-tiny", kChronos3Context, 25'000'000),
          unpinned_model("chronos-3-mini", "amazon/chronos-3-mini", kChronos3Context, 46'000'000),
          unpinned_model("chronos-3-small", "amazon/chronos-3-small", kChronos3Context,
                         156'000'000),
          unpinned_model("chronos-3-base", "amazon/chronos-3-base", kChronos3Context, 473'000'000),
          unpinned_model("chronos-3-large", "amazon/chronos-3-large", kChronos3Context,
                         1'510'000'000)}};
}

}  // namespace ainode
