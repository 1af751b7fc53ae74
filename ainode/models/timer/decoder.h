#pragma once

#include <ATen/core/Tensor.h>

#include "ainode/models/kv_cache.h"
#include "ainode/models/model.h"
#include "ainode/models/weights.h"
#include "ainode/spec/timer.h"

// The backbone of Timer and Sundial.
namespace ainode {

// A request that reads its context, and in each later pass what the one before predicted.
class Continuation : public RequestState {
 public:
  Continuation(const DecoderSpec& spec, const RequestShape& shape);

  // [token][features], for the next pass.
  const std::vector<float>& features() const { return features_; }
  KvCaches::Use cache_use();

 protected:
  int64_t steps_in_pass() const { return std::min(steps_per_pass_, horizon() - steps_done()); }
  void feed(std::vector<float> features, int64_t tokens);

 private:
  int64_t steps_per_pass_;
  std::vector<float> features_;
  int64_t tokens_ = 0;
  int64_t earlier_tokens_ = 0;
  KvCache cache_;
};

// All their features, as [tokens, width] on the device.
at::Tensor features_of(std::span<RequestState* const> continuations, int64_t width,
                       const Backend& backend);

class LayerNorm {
 public:
  LayerNorm(const Weights& weights, const std::string& module, double epsilon = 1e-5);
  at::Tensor operator()(const at::Tensor& x) const;

 private:
  at::Tensor weight_;
  at::Tensor bias_;
  double epsilon_;
};

class Decoder {
 public:
  // Whether a layer norms each branch's input, or the sum after it.
  enum class Norms : uint8_t { kBefore, kAfter };
  class Pass;

  Decoder(const DecoderSpec& spec, const Weights& weights, Norms norms);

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
  Norms norms_;
  std::vector<Layer> layers_;
  LayerNorm final_norm_;
};

class Decoder::Pass {
 public:
  Pass(const Decoder& decoder, std::span<RequestState* const> continuations, at::Tensor embedded);

  void run_layer(int64_t number);
  // After the last layer: [request, width], the state of each one's last token.
  at::Tensor summaries() const { return decoder_.final_norm_(hidden_); }

 private:
  void add_attention(int64_t number);
  void add_feed_forward(const Layer& layer);
  void prepare_attention(AttentionLayout layout);

  const Decoder& decoder_;
  at::Tensor hidden_;
  KvCaches caches_;
  std::unique_ptr<Attention> attention_;
};

}  // namespace ainode
