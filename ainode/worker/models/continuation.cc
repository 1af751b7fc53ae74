#include "ainode/worker/models/continuation.h"
#include <utility>
#include "ainode/worker/backends/upload.h"

namespace ainode {

Continuation::Continuation(const ModelSpec& spec, const RequestShape& shape)
    : RequestState(spec, shape),
      steps_per_pass_(spec.steps_per_pass),
      cache_{spec.work(shape).later_pass.cached_tokens} {}

BatchCache::Use Continuation::cache_use() {
  return {&cache_, earlier_tokens_, tokens_, steps_done() + steps_per_pass_ >= horizon()};
}

void Continuation::feed(std::vector<float> features, int64_t tokens) {
  earlier_tokens_ += std::exchange(tokens_, tokens);
  features_ = std::move(features);
}

std::vector<BatchCache::Use> cache_uses(std::span<RequestState* const> continuations) {
  std::vector<BatchCache::Use> uses;
  uses.reserve(continuations.size());
  for (RequestState* state : continuations)
    uses.push_back(static_cast<Continuation*>(state)->cache_use());
  return uses;
}

at::Tensor features_of(std::span<RequestState* const> continuations, int64_t width,
                       const Backend& backend) {
  std::vector<float> all;
  for (const RequestState* state : continuations) {
    const std::vector<float>& own = static_cast<const Continuation*>(state)->features();
    all.insert(all.end(), own.begin(), own.end());
  }
  return upload(backend, all).view({-1, width});
}

}  // namespace ainode
