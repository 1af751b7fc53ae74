#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ainode/base/units.h"

namespace ainode {

struct DeviceOptions {
  std::string name;
  std::vector<int> cores;
  int64_t memory_bytes = 0;
};

struct PoolOptions {
  std::string model;
  std::string device;
  // Everything that one worker holds.
  int64_t memory_bytes = 0;
  int64_t replicas = 1;
  int64_t max_running = 256;
  // From the warm-up when absent.
  std::optional<int64_t> max_step_tokens;
};

struct WorkerOptions {
  std::string program;
  // A worker that gives no sign of progress for this long is replaced.
  double timeout_seconds = 120;
};

// Each pool names one of the devices, and a device's pools fit its memory together.
struct PoolsOptions {
  std::vector<DeviceOptions> devices;
  std::vector<PoolOptions> pools;
  WorkerOptions worker;
};

// The budget of a pool that nobody sized: at least room for its weights, libtorch and ordinary
// steps, and by default for long series with covariates too.
constexpr int64_t least_pool_bytes(int64_t weight_bytes) {
  return round_up(weight_bytes + weight_bytes / 8 + 384 * kMiB, kMiB);
}
constexpr int64_t default_pool_bytes(int64_t weight_bytes) {
  return least_pool_bytes(weight_bytes) + 640 * kMiB;
}

}  // namespace ainode
