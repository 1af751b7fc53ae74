#pragma once

#include <ATen/core/Tensor.h>
#include "ainode/worker/model.h"
#include "ainode/worker/models/kv_cache.h"

namespace ainode {

// The state of a request in an autoregressive decoder. The first pass reads the context, and each
// later pass reads the previous prediction, against a key-value cache.
class Continuation : public RequestState {
 public:
  Continuation(const ModelSpec& spec, const RequestShape& shape);

  // [token][features], for the next pass.
  const std::vector<float>& features() const { return features_; }
  BatchCache::Use cache_use();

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

std::vector<BatchCache::Use> cache_uses(std::span<RequestState* const> continuations);
// The features of all these requests, as [tokens, width] on the device.
at::Tensor features_of(std::span<RequestState* const> continuations, int64_t width,
                       const Backend& backend);

}  // namespace ainode
