#pragma once

#include <ATen/core/Tensor.h>

#include <span>
#include <vector>

#include "ainode/compute/backend.h"
#include "ainode/models/timesfm/decoding.h"

namespace ainode {

struct CachedDecoding final : Decoding {
  CachedDecoding(const TimesFmSpec& spec, const Request& request)
      : Decoding(spec, request), capacity(spec.work(request.shape).later_pass.cached_tokens) {}

  const int64_t capacity;
  // [layer][token][keys, then values]. Only a request of several passes has one.
  at::Tensor cache;
};

// One pass's use of its requests' caches. It writes only beyond their earlier tokens, so a pass
// that is dropped can run again.
class KvCaches {
 public:
  // Makes the missing caches, on the device of `like`.
  KvCaches(const TimesFmSpec& spec, std::span<CachedDecoding* const> requests,
           const at::Tensor& like);

  // The queries are the new tokens, and the keys the rows of `extend`.
  const AttentionLayout& layout() const { return layout_; }
  // Keeps the new tokens' keys and values, and returns [earlier tokens, then new][keys, values].
  at::Tensor extend(int64_t layer, const at::Tensor& keys, const at::Tensor& values) const;

 private:
  void add_segments(const Decoding& request, int64_t first_earlier, int64_t first_new);

  std::span<CachedDecoding* const> requests_;
  int64_t earlier_tokens_ = 0;
  AttentionLayout layout_;
};

}  // namespace ainode
