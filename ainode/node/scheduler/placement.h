#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

// Chooses the device for a new pool, and the pools on demand that are evicted to make room.
namespace ainode {

// A pool that may be evicted: one on demand, or one that is leaving anyway.
struct EvictablePool {
  int pool = 0;
  int64_t budget_bytes = 0;
  // How long it took to become ready, and how long ago that was. Both are 0 until then.
  double start_seconds = 0;
  double ready_seconds = 0;
  // Absent while its model has work.
  std::optional<double> idle_seconds;
  bool is_leaving = false;
  // See PoolOptions::is_helper. It may be evicted at any time.
  bool is_helper = false;

  // Whether nobody would miss it, so that it gives way even to a helper.
  bool is_unused() const;
};

// What one device can offer the new pool.
struct DeviceOffer {
  bool is_gpu = false;
  int64_t free_bytes = 0;
  // The smallest budget that the new pool accepts here, and the one that it would like.
  int64_t least_bytes = 0;
  int64_t wanted_bytes = 0;
  std::vector<EvictablePool> evictable;

  // The free memory if all those pools were evicted.
  int64_t most_bytes() const;
};

// Where the new pool goes, and what has to happen first.
struct Placement {
  // An index into the offers.
  size_t offer = 0;
  // Set if the pool can start now. Otherwise ask again when a pool has left or become idle, or
  // after `retry_seconds`.
  std::optional<int64_t> budget_bytes;
  std::vector<int> must_leave;
  std::optional<double> retry_seconds;
};

// Nothing if no device could ever hold the pool. No pool is evicted before it has run for a
// multiple of its start-up time, so two models that do not fit together neither thrash nor keep
// each other out.
std::optional<Placement> place_pool(std::span<const DeviceOffer> offers);

}  // namespace ainode
