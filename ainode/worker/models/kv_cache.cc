#include "ainode/worker/models/kv_cache.h"

#include <ATen/ops/_foreach_copy.h>
#include <ATen/ops/cat.h>

#include "ainode/worker/backends/device.h"

namespace ainode {

BatchCache::BatchCache(std::vector<Use> uses, int64_t sequences, int64_t layers, int64_t width)
    : uses_(std::move(uses)), sequences_(sequences), layers_(layers), width_(width) {
  for (const Use& use : uses_) earlier_tokens_ += use.earlier_tokens;
  for (const Use& use : uses_) {
    add_segments(use, std::ssize(layout_.key_positions), std::ssize(layout_.query_positions));
    for (int64_t token = 0; token < use.earlier_tokens + use.tokens; ++token) {
      (token < use.earlier_tokens ? layout_.key_positions : layout_.query_positions)
          .push_back(token / sequences_);
    }
  }
  layout_.key_positions.insert(layout_.key_positions.end(), layout_.query_positions.begin(),
                               layout_.query_positions.end());
}

void BatchCache::add_segments(const Use& use, int64_t first_earlier, int64_t first_new) {
  const auto count = [&](int64_t tokens) { return static_cast<int32_t>(tokens / sequences_); };
  for (int64_t sequence = 0; sequence < sequences_; ++sequence) {
    layout_.segments.push_back({static_cast<int32_t>(layout_.queries.size()), count(use.tokens),
                                static_cast<int32_t>(layout_.keys.size()),
                                count(use.earlier_tokens + use.tokens)});
    for (int64_t token = sequence; token < use.earlier_tokens; token += sequences_) {
      layout_.keys.push_back(first_earlier + token);
    }
    for (int64_t token = sequence; token < use.tokens; token += sequences_) {
      layout_.queries.push_back(first_new + token);
      layout_.keys.push_back(earlier_tokens_ + first_new + token);
    }
  }
}

std::vector<int64_t> BatchCache::last_tokens() const {
  std::vector<int64_t> tokens;
  tokens.reserve(layout_.segments.size());
  for (const AttentionLayout::Segment& segment : layout_.segments) {
    tokens.push_back(layout_.queries[segment.first_query + segment.query_count - 1]);
  }
  return tokens;
}

AttentionLayout BatchCache::last_layout() const {
  AttentionLayout last{.keys = layout_.keys, .key_positions = layout_.key_positions};
  for (const int64_t token : last_tokens()) {
    const auto number = static_cast<int32_t>(last.queries.size());
    const AttentionLayout::Segment& whole = layout_.segments[number];
    last.segments.push_back({number, 1, whole.first_key, whole.key_count});
    last.queries.push_back(number);
    last.query_positions.push_back(layout_.query_positions[token]);
  }
  return last;
}

at::Tensor BatchCache::extend(int64_t layer, at::TensorList parts) const {
  at::Tensor all = parts[0].new_empty({earlier_tokens_ + parts[0].size(0), 2 * width_});
  at::Tensor earlier = all.slice(0, 0, earlier_tokens_);
  at::Tensor fresh = all.slice(0, earlier_tokens_);
  at::cat_out(fresh, parts, 1);

  // Views only, so that the kernels launched do not grow with the number of series.
  std::vector<at::Tensor> read;
  std::vector<at::Tensor> written;
  std::vector<at::Tensor> sources;
  int64_t first = 0;
  for (const auto& [cache, kept, tokens, is_last_pass] : uses_) {
    if (kept > 0) read.push_back(cache->tensor[layer].narrow(0, 0, kept));
    if (!is_last_pass) {
      if (!cache->tensor.defined()) {
        const LastingScope lasting;
        cache->tensor = all.new_empty({layers_, cache->capacity_tokens, 2 * width_});
      }
      written.push_back(cache->tensor[layer].narrow(0, kept, tokens));
      sources.push_back(fresh.narrow(0, first, tokens));
    }
    first += tokens;
  }
  if (!read.empty()) at::cat_out(earlier, read);
  if (!written.empty()) at::_foreach_copy_(written, sources);
  return all;
}

}  // namespace ainode
