#include "ainode/worker/models/chronos/layers.h"

#include "ainode/common/base/text.h"
#include "ainode/worker/backends/upload.h"

namespace ainode {

Norm::Norm(const ChronosSpec& spec, const Weights& weights, const std::string& module)
    : backend_(weights.backend()),
      weight_(weights.on_device(module)),
      epsilon_(spec.norm_epsilon),
      precision_(weights.precision()) {}

at::Tensor Norm::operator()(const at::Tensor& hidden) const {
  return backend_.rms_norm(hidden, weight_, epsilon_, precision_);
}

PatchEmbedding::PatchEmbedding(const ChronosSpec& spec, const Weights& weights)
    : backend_(weights.backend()),
      block_(weights, "input_patch_embedding", activation_of(spec)),
      reg_token_(weights.on_device("shared").narrow(0, 1, 1)) {}

at::Tensor PatchEmbedding::operator()(const Patches& patches) const {
  const at::Tensor features =
      upload(backend_, patches.features()).view({patches.tokens().token_count(), -1});
  if (const PatchFormat& format = patches.format(); format.arcsinh == Arcsinh::kOnDevice)
    features.narrow(1, format.first_value(), format.input_length).asinh_();
  const at::Tensor hidden = block_(features);
  const at::Tensor reg_tokens = upload(backend_, patches.reg_tokens());
  return hidden.index_copy_(0, reg_tokens, reg_token_.expand({reg_tokens.size(0), -1}));
}

QuantileHead::QuantileHead(const ChronosSpec& spec, const Weights& weights,
                           const std::string& final_norm)
    : backend_(weights.backend()),
      norm_(spec, weights.in_float32(), final_norm),
      block_(weights.in_float32(), "output_patch_embedding", activation_of(spec)) {}

PendingOutput QuantileHead::deliver(const at::Tensor& quantiles, Patches patches) const {
  if (patches.format().arcsinh == Arcsinh::kOnDevice) quantiles.sinh_();
  return {backend_.to_host(quantiles),
          [patches = std::move(patches)](std::span<const float> outputs) {
            patches.deliver(outputs.data());
          }};
}

SelfAttention::SelfAttention(const ChronosSpec& spec, const Weights& weights,
                             const std::string& layer, const std::string& module)
    : norm_(spec, weights, layer + ".layer_norm"),
      queries_keys_values_(weights.side_by_side({formatted("{}.{}.q", layer, module),
                                                 formatted("{}.{}.k", layer, module),
                                                 formatted("{}.{}.v", layer, module)})),
      output_(weights.linear(formatted("{}.{}.o", layer, module))) {}

void SelfAttention::run(const at::Tensor& hidden, const Attention& attention) const {
  const std::vector<at::Tensor> thirds =
      queries_keys_values_->apply(norm_(hidden), Activation::kNone).chunk(3, 1);
  output_->add_to(attention.apply(thirds[0], thirds[1], thirds[2]), hidden);
}

LoneAttention::LoneAttention(const ChronosSpec& spec, const Weights& weights,
                             const std::string& layer, const std::string& module)
    : norm_(spec, weights, layer + ".layer_norm"),
      values_output_(weights.composed(formatted("{}.{}.v", layer, module),
                                      formatted("{}.{}.o", layer, module))) {}

void LoneAttention::run(const at::Tensor& hidden) const {
  values_output_->add_to(norm_(hidden), hidden);
}

FeedForward::FeedForward(const ChronosSpec& spec, const Weights& weights, const std::string& layer,
                         const std::string& module)
    : activation_(activation_of(spec)),
      norm_(spec, weights, layer + ".layer_norm"),
      expand_(weights.linear(formatted("{}.{}.wi", layer, module))),
      contract_(weights.linear(formatted("{}.{}.wo", layer, module), inputs_after(activation_))) {}

void FeedForward::run(const at::Tensor& hidden) const {
  contract_->add_to(expand_->apply(norm_(hidden), activation_), hidden);
}

}  // namespace ainode
