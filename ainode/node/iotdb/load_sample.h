#pragma once

#include <cstdint>
#include <mutex>
#include <string>

#include "gen/iotdb_types.h"

namespace ainode::iotdb {

// The machine's load, for heartbeats. It neither waits nor throws, and gives 0 for what it cannot
// read. Thread-safe.
class LoadSampler {
 public:
  // The disk is the one that has `folder`.
  explicit LoadSampler(std::string folder) : folder_(std::move(folder)) {}

  // The processors' load is that since the sample before.
  wire::LoadSample sample();

 private:
  double cpu_percent();

  const std::string folder_;
  std::mutex mutex_;
  // Guarded by mutex_.
  int64_t busy_ticks_ = 0;
  int64_t all_ticks_ = 0;
};

}  // namespace ainode::iotdb
