#pragma once

#include <cstdint>
#include <vector>

#include "ainode/common/model_info/request.h"

namespace ainode {

// Larger batches are no faster, so the warm-up measures none and a pool by default plans none.
inline constexpr int64_t kMostBatchTokens = 32'768;

// Estimates the peak memory of a batch of very short series. There the work that is done once for
// each row, such as the output head, takes more than the layers.
struct RowCost {
  // The lower of two lines, since the first few rows also bring a thread's scratch space each.
  double bytes_per_early_row = 0;
  double fixed_bytes = 0;
  double bytes_per_row = 0;
  double bytes_per_token = 0;

  int64_t bytes(const PassSize& size) const;
};

// Estimates a batch's peak memory from its size: the larger of what its layers and its rows take.
struct BatchCost {
  int64_t fixed_bytes = 0;
  double bytes_per_token = 0;
  double bytes_per_token_pair = 0;
  double bytes_per_cached_token = 0;
  RowCost rows;

  int64_t bytes(const PassSize& size) const;
};

// What a worker measures of itself while it warms up.
struct Profile {
  // Held but not a tensor: libraries and the shared segment, or a CUDA context.
  int64_t overhead_bytes = 0;
  // Left unused, for what grows after warm-up: the heap's gaps, and code that new shapes load.
  int64_t margin_bytes = 0;
  int64_t weight_bytes = 0;
  BatchCost batch;
  double tokens_per_second = 0;
  // See Model::parallel_requests.
  int64_t parallel_requests = 0;
  // Which backend it was measured with; see Device::variant.
  int64_t variant = 0;

  int64_t idle_bytes() const { return overhead_bytes + margin_bytes + weight_bytes; }
};

// Merges the profiles of two ranks of a split model into one that is safe for both.
Profile worse_of(const Profile& one, const Profile& other);

// One batch of a warm-up, with its measured peak.
struct BatchSample {
  PassSize size;
  int64_t peak_bytes = 0;
};

// The batches of a warm-up, grouped by the term of BatchCost that they show.
struct WarmUpSamples {
  // Batches whose peak comes from their rows, with ever more of them; at least one.
  std::vector<BatchSample> tiny;
  // Batches of one series each, ever longer from two patches on. They show a squared term.
  std::vector<BatchSample> growing;
  // Of any shape.
  std::vector<BatchSample> others;
  // Batches that differ only in their cached tokens, ascending.
  std::vector<BatchSample> cached;
};

// Fits an estimate that is at or above the peak of every sample.
BatchCost fit_batch_cost(WarmUpSamples samples);

}  // namespace ainode
