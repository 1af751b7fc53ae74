#include "ainode/models/timesfm/kv_cache.h"

#include <ATen/ops/_foreach_copy.h>
#include <ATen/ops/cat.h>

#include "ainode/compute/device_memory.h"

namespace ainode {
namespace {

constexpr int64_t kSigns = TimesFmSpec::kSigns;

}  // namespace

KvCaches::KvCaches(const TimesFmSpec& spec, std::span<CachedDecoding* const> requests,
                   const at::Tensor& like)
    : requests_(requests) {
  for (CachedDecoding* request : requests) {
    if (!request->cache.defined() && !request->is_last_pass()) {
      const LastingScope lasting;
      request->cache = like.new_empty({spec.layers, request->capacity, 2 * spec.width});
    }
    earlier_tokens_ += request->earlier_tokens();
  }
  for (const CachedDecoding* request : requests) {
    add_segments(*request, std::ssize(layout_.key_positions), std::ssize(layout_.query_positions));
    for (int64_t token = 0; token < request->earlier_tokens() + request->tokens(); ++token) {
      (token < request->earlier_tokens() ? layout_.key_positions : layout_.query_positions)
          .push_back(token / kSigns);
    }
  }
  layout_.key_positions.insert(layout_.key_positions.end(), layout_.query_positions.begin(),
                               layout_.query_positions.end());
}

void KvCaches::add_segments(const Decoding& request, int64_t first_earlier, int64_t first_new) {
  const auto count = [](int64_t tokens) { return static_cast<int32_t>(tokens / kSigns); };
  for (int64_t sign = 0; sign < kSigns; ++sign) {
    layout_.segments.push_back({static_cast<int32_t>(layout_.queries.size()),
                                count(request.tokens()), static_cast<int32_t>(layout_.keys.size()),
                                count(request.earlier_tokens() + request.tokens())});
    for (int64_t token = sign; token < request.earlier_tokens(); token += kSigns) {
      layout_.keys.push_back(first_earlier + token);
    }
    for (int64_t token = sign; token < request.tokens(); token += kSigns) {
      layout_.queries.push_back(first_new + token);
      layout_.keys.push_back(earlier_tokens_ + first_new + token);
    }
  }
}

at::Tensor KvCaches::extend(int64_t layer, const at::Tensor& keys, const at::Tensor& values) const {
  at::Tensor all = keys.new_empty({earlier_tokens_ + keys.size(0), 2 * keys.size(1)});
  at::Tensor earlier = all.slice(0, 0, earlier_tokens_);
  at::Tensor fresh = all.slice(0, earlier_tokens_);
  at::cat_out(fresh, {keys, values}, 1);

  // Views only, so that the kernels launched do not grow with the number of series.
  std::vector<at::Tensor> read;
  std::vector<at::Tensor> written;
  std::vector<at::Tensor> sources;
  int64_t first = 0;
  for (const CachedDecoding* request : requests_) {
    const int64_t kept = request->earlier_tokens();
    if (kept > 0) read.push_back(request->cache[layer].narrow(0, 0, kept));
    if (!request->is_last_pass()) {
      written.push_back(request->cache[layer].narrow(0, kept, request->tokens()));
      sources.push_back(fresh.narrow(0, first, request->tokens()));
    }
    first += request->tokens();
  }
  if (!read.empty()) at::cat_out(earlier, read);
  if (!written.empty()) at::_foreach_copy_(written, sources);
  return all;
}

}  // namespace ainode
