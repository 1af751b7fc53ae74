#pragma once

#include <optional>
#include <span>

#include "ainode/node/operations/operation.h"

namespace ainode {

// Upper bounds on the node's memory that one group takes, known before it is read.
struct GroupMemory {
  // Its rows, and later its result.
  int64_t held_bytes = kKiB;
  // While one of its windows is put on a grid and sent to the models.
  int64_t scratch_bytes = 0;
};

// Estimates that memory for the groups of one job. Both calls give nothing for a group that could
// never fit max_queued_memory.
class MemoryEstimator {
 public:
  // `settings` outlive it.
  MemoryEstimator(const JobSettings& settings, std::span<const ChosenModel> models);

  std::optional<GroupMemory> memory_for(const SeriesGroup& group) const;
  // For a lone series of which only the size is known.
  std::optional<GroupMemory> memory_for(int64_t bytes) const {
    return memory_for(bytes, 1, bytes / 16);
  }

 private:
  // For that many series and targets. Of all their rows, `recent_rows` are not before `since`.
  std::optional<GroupMemory> memory_for(int64_t rows_bytes, int64_t members,
                                        int64_t recent_rows) const;

  const JobSettings& settings_;
  // Of one member's requests and predictions, with the longest context and horizon that it may
  // have.
  int64_t most_request_bytes_ = 0;
};

}  // namespace ainode
