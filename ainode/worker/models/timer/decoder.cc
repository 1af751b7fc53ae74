#include "ainode/worker/models/timer/decoder.h"

#include "ainode/common/base/text.h"
#include "ainode/worker/backends/upload.h"

namespace ainode {
namespace {

// Both models ignore their config's rope_theta.
constexpr double kRotaryBase = 10'000;

}  // namespace

Decoder::Layer::Layer(const Weights& weights, const std::string& name, int64_t head_width)
    : attention_norm(weights, name + "norm1"),
      feed_forward_norm(weights, name + "norm2"),
      keys_values(weights.side_by_side({name + "self_attn.k_proj", name + "self_attn.v_proj"},
                                       /*with_biases=*/true)),
      output(weights.linear(name + "self_attn.o_proj")),
      gate(weights.linear(name + "ffn_layer.gate_proj")),
      up(weights.linear(name + "ffn_layer.up_proj")),
      down(weights.linear(name + "ffn_layer.down_proj")) {
  // The scores' scale, folded into the queries.
  const double scale = 1 / std::sqrt(head_width);
  queries = weights.linear_of(weights.read(name + "self_attn.q_proj.weight").mul_(scale),
                              weights.read(name + "self_attn.q_proj.bias").mul_(scale));
}

Decoder::Decoder(const DecoderSpec& spec, const Weights& weights, NormPlacement norm_placement)
    : spec_(spec),
      backend_(weights.backend()),
      attention_width_(weights.own_heads(spec.heads) * spec.width / spec.heads),
      norm_placement_(norm_placement),
      final_norm_(weights, "model.norm") {
  for (int64_t i = 0; i < spec.layers; ++i) {
    layers_.emplace_back(weights, formatted("model.layers.{}.", i), spec.width / spec.heads);
  }
}

Decoder::Pass::Pass(const Decoder& decoder, std::span<RequestState* const> continuations,
                    at::Tensor embedded)
    : decoder_(decoder),
      hidden_(std::move(embedded)),
      caches_(cache_uses(continuations), /*sequences=*/1, decoder.spec_.layers,
              decoder.attention_width_) {
  prepare_attention(caches_.layout());
}

void Decoder::Pass::prepare_attention(AttentionLayout layout) {
  const DecoderSpec& spec = decoder_.spec_;
  attention_.reset();
  attention_ = decoder_.backend_.attention(
      std::move(layout),
      {.head_width = spec.width / spec.heads, .rotary_base = kRotaryBase, .is_causal = true});
}

void Decoder::Pass::run_layer(int64_t number) {
  const Layer& layer = decoder_.layers_[number];
  const bool norms_sums = decoder_.norm_placement_ == NormPlacement::kAfter;
  // In place, so that the stream stays at the bottom of the step's memory.
  add_attention(number);
  if (norms_sums) hidden_.copy_(layer.attention_norm(hidden_));
  add_feed_forward(layer);
  if (norms_sums) hidden_.copy_(layer.feed_forward_norm(hidden_));
}

void Decoder::Pass::add_attention(int64_t number) {
  const Layer& layer = decoder_.layers_[number];
  at::Tensor input =
      decoder_.norm_placement_ == NormPlacement::kBefore ? layer.attention_norm(hidden_) : hidden_;
  const std::vector<at::Tensor> halves =
      caches_.extend(number, layer.keys_values->apply(input, Activation::kNone)).chunk(2, 1);
  // In the last layer, the other tokens supply only keys and values.
  if (number + 1 == decoder_.spec_.layers) {
    const at::Tensor last = upload(decoder_.backend_, caches_.last_tokens());
    input = input.index_select(0, last);
    hidden_ = hidden_.index_select(0, last);
    prepare_attention(caches_.last_layout());
  }
  input = layer.queries->apply(input, Activation::kNone);
  layer.output->add_to(attention_->apply(input, halves[0], halves[1]), hidden_);
}

void Decoder::Pass::add_feed_forward(const Layer& layer) {
  const at::Tensor input = decoder_.norm_placement_ == NormPlacement::kBefore
                               ? layer.feed_forward_norm(hidden_)
                               : hidden_;
  const at::Tensor gated = layer.gate->apply(input, Activation::kSilu);
  gated.mul_(layer.up->apply(input, Activation::kNone));
  layer.down->add_to(gated, hidden_);
}

}  // namespace ainode
