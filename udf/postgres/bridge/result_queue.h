#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "gen/ainode_types.h"

namespace ainode::postgres {

// Joins results to their keys, and puts them back in the order of their series as far as a few
// megabytes allow.
class ResultQueue {
 public:
  struct Entry {
    std::vector<std::byte> key;
    // A result for each window; none until the series is answered.
    std::vector<api::SeriesResult> parts;
    int64_t bytes = 0;
  };

  void expect(int64_t index, std::span<const std::byte> key);
  void answer(int64_t index, std::vector<api::SeriesResult> parts);
  // Nothing if no series is to be given yet.
  std::optional<Entry> take();

  // Of the keys whose series have no answer.
  int64_t waiting_bytes() const { return waiting_bytes_; }

 private:
  std::map<int64_t, Entry> waiting_;
  std::map<int64_t, Entry> answered_;
  int64_t waiting_bytes_ = 0;
  int64_t answered_bytes_ = 0;
};

}  // namespace ainode::postgres
