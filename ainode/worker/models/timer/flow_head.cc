#include "ainode/worker/models/timer/flow_head.h"

#include <ATen/ops/layer_norm.h>
#include <ATen/ops/silu.h>

#include "ainode/common/base/text.h"
#include "ainode/common/base/units.h"
#include "ainode/worker/backends/rotary.h"
#include "ainode/worker/backends/upload.h"

namespace ainode {
namespace {

constexpr double kEpsilon = 1e-6;

std::string in_head(const std::string& name) { return "flow_loss.net." + name; }

std::unique_ptr<Linear> read_modulation(const SundialSpec& spec, const Weights& weights) {
  std::vector<std::string> modules;
  modules.reserve(spec.flow_blocks + 1);
  for (int64_t i = 0; i < spec.flow_blocks; ++i) {
    modules.push_back(in_head(formatted("res_blocks.{}.adaLN_modulation.1", i)));
  }
  modules.push_back(in_head("final_layer.adaLN_modulation.1"));
  return weights.side_by_side(modules, /*with_biases=*/true);
}

at::Tensor embed_times(const SundialSpec& spec, const Weights& weights) {
  std::vector<float> times(spec.flow_steps);
  for (size_t i = 0; i < times.size(); ++i) {
    times[i] = static_cast<float>(i) / static_cast<float>(spec.flow_steps) * 1000;
  }
  const at::Tensor features =
      upload(weights.backend(), rotary_table(times, 10'000, SundialSpec::kTimeFeatures))
          .view({-1, SundialSpec::kTimeFeatures});
  return weights.linear_with_bias(in_head("time_embed.mlp.2"))
      ->apply(
          weights.linear_with_bias(in_head("time_embed.mlp.0"))->apply(features, Activation::kSilu),
          Activation::kNone);
}

}  // namespace

FlowHead::FlowHead(const SundialSpec& spec, const Weights& weights)
    : spec_(spec),
      modulation_(read_modulation(spec, weights)),
      times_(embed_times(spec, weights)),
      condition_(weights.linear_with_bias(in_head("cond_embed"))),
      input_(weights.linear_with_bias(in_head("input_proj"))),
      output_(weights.linear_with_bias(in_head("final_layer.linear"))) {
  for (int64_t i = 0; i < spec.flow_blocks; ++i) {
    const std::string block = in_head(formatted("res_blocks.{}.", i));
    blocks_.push_back({{weights, block + "in_ln", kEpsilon},
                       weights.linear_with_bias(block + "mlp.0"),
                       weights.linear_with_bias(block + "mlp.2")});
  }
}

int64_t FlowHead::stages() const {
  return divide_up(spec_.flow_steps, SundialSpec::kStepsPerStage);
}

FlowHead::Flow FlowHead::begin(const at::Tensor& summaries, at::Tensor owners,
                               at::Tensor noise) const {
  at::Tensor samples = noise.clone();
  return {condition_->apply(summaries, Activation::kNone), std::move(owners), std::move(noise),
          std::move(samples)};
}

void FlowHead::run_stage(int64_t stage, const Flow& flow) const {
  const at::Tensor times = times_.slice(0, stage * SundialSpec::kStepsPerStage,
                                        (stage + 1) * SundialSpec::kStepsPerStage);
  at::Tensor conditions = times.unsqueeze(1).add(flow.conditions).view({-1, spec_.width});
  const at::Tensor modulations =
      modulation_->apply(at::silu_(conditions), Activation::kNone)
          .view({times.size(0), flow.conditions.size(0), -1, spec_.width});
  for (int64_t step = 0; step < times.size(0); ++step) {
    flow.samples.add_(estimate(flow, modulations[step]).sub_(flow.noise),
                      1.0 / static_cast<double>(spec_.flow_steps));
  }
}

at::Tensor FlowHead::estimate(const Flow& flow, const at::Tensor& modulations) const {
  const auto part = [&](int64_t number) {
    return modulations.select(1, number).index_select(0, flow.owners);
  };
  const auto modulate = [&](const at::Tensor& x, int64_t shift) {
    x.addcmul_(x, part(shift + 1));
    return x.add_(part(shift));
  };
  const at::Tensor stream = input_->apply(flow.samples, Activation::kNone);
  int64_t first = 0;
  for (const Block& block : blocks_) {
    at::Tensor branch = block.first->apply(modulate(block.norm(stream), first), Activation::kSilu);
    branch = block.second->apply(branch, Activation::kNone);
    stream.addcmul_(branch, part(first + 2));
    first += 3;
  }
  return output_->apply(modulate(at::layer_norm(stream, {spec_.width}, {}, {}, kEpsilon), first),
                        Activation::kNone);
}

}  // namespace ainode
