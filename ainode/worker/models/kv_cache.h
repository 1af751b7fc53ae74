#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

#include "ainode/worker/backends/backend.h"

namespace ainode {

// The attention keys and values of one request's earlier passes.
struct KvCache {
  int64_t capacity_tokens = 0;
  // [layer][token][keys, then values]. Only a request of several passes has one.
  at::Tensor tensor;
};

// Reads and extends the KvCache of each request in a batch. It only appends, so a pass that is
// dropped can run again.
class BatchCache {
 public:
  struct Use {
    KvCache* cache = nullptr;
    int64_t earlier_tokens = 0;
    int64_t tokens = 0;
    bool is_last_pass = false;
  };

  // A request's tokens are [position][sequence], with `sequences` at each position. A key has
  // `width` channels.
  BatchCache(std::vector<Use> uses, int64_t sequences, int64_t layers, int64_t width);

  // The queries are the new tokens, and the keys the rows of `extend`.
  const AttentionLayout& layout() const { return layout_; }
  // The last new token of each sequence.
  std::vector<int64_t> last_tokens() const;
  // The layout with only the last tokens as queries, numbered afresh.
  AttentionLayout last_layout() const;

  // `parts` side by side are the new tokens' keys and values. Caches them in their own type, and
  // returns [earlier tokens, then new][keys, values].
  at::Tensor extend(int64_t layer, at::TensorList parts) const;

 private:
  void add_segments(const Use& use, int64_t first_earlier, int64_t first_new);

  std::vector<Use> uses_;
  int64_t sequences_;
  int64_t layers_;
  int64_t width_;
  int64_t earlier_tokens_ = 0;
  AttentionLayout layout_;
};

}  // namespace ainode
