#pragma once

#include <ATen/core/Tensor.h>

#include "ainode/worker/models/continuation.h"
#include "ainode/worker/models/timer/layer_norm.h"
#include "ainode/worker/models/timer/spec.h"
#include "ainode/worker/models/weights.h"

namespace ainode {

// The stack of causal transformer layers in Timer and Sundial.
class Decoder {
 public:
  // Whether a layer norms each branch's input, or the sum after it.
  enum class NormPlacement : uint8_t { kBefore, kAfter };
  class Pass;

  Decoder(const DecoderSpec& spec, const Weights& weights, NormPlacement norm_placement);

 private:
  struct Layer {
    Layer(const Weights& weights, const std::string& name, int64_t head_width);

    LayerNorm attention_norm;
    LayerNorm feed_forward_norm;
    std::unique_ptr<Linear> queries;
    std::unique_ptr<Linear> keys_values;
    std::unique_ptr<Linear> output;
    std::unique_ptr<Linear> gate;
    std::unique_ptr<Linear> up;
    std::unique_ptr<Linear> down;
  };

  const DecoderSpec& spec_;
  const Backend& backend_;
  int64_t attention_width_;
  NormPlacement norm_placement_;
  std::vector<Layer> layers_;
  LayerNorm final_norm_;
};

// One batch on its way through a Decoder.
class Decoder::Pass {
 public:
  Pass(const Decoder& decoder, std::span<RequestState* const> continuations, at::Tensor embedded);

  void run_layer(int64_t number);
  // After the last layer: [request, width], the state of each request's last token.
  at::Tensor summaries() const { return decoder_.final_norm_(hidden_); }

 private:
  void add_attention(int64_t number);
  void add_feed_forward(const Layer& layer);
  void prepare_attention(AttentionLayout layout);

  const Decoder& decoder_;
  at::Tensor hidden_;
  BatchCache caches_;
  std::unique_ptr<Attention> attention_;
};

}  // namespace ainode
