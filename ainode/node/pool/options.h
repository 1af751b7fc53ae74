#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ainode/common/base/precision.h"
#include "ainode/common/base/text.h"
#include "ainode/common/base/units.h"
#include "ainode/common/channel/messages.h"
#include "ainode/common/model_info/classical.h"

namespace ainode {

// A [[device]] of the config: a set of cores, or a GPU, with a memory budget.
struct DeviceOptions {
  std::string name;
  std::vector<int> cores;
  int64_t memory_bytes = 0;
  // Empty for a CPU.
  std::string gpu_uuid;
  std::vector<Precision> precisions = {Precision::kFloat32};

  bool has(Precision precision) const { return std::ranges::count(precisions, precision) > 0; }
  bool is_gpu() const { return !gpu_uuid.empty(); }
  // A GPU runs one batch while the host prepares the next.
  int64_t max_batches_in_flight() const { return is_gpu() ? 2 : 1; }
  int64_t slot_bytes() const { return is_gpu() ? message::kGpuSlotBytes : message::kCpuSlotBytes; }
  // On a GPU, enough for two full batches of short series.
  int64_t default_max_running() const { return is_gpu() ? message::kMostRunning : 256; }
};

// A split pool's device is its ranks' devices, with commas between.
inline std::vector<std::string_view> devices_in(std::string_view device) {
  return split(device, ',');
}
inline bool is_on_device(std::string_view pools_device, std::string_view name) {
  return pools_device == name || std::ranges::count(devices_in(pools_device), name) > 0;
}

// A [[pool]] of the config, or the settings of a pool that a query or a load starts.
struct PoolOptions {
  bool is_split() const { return devices_in(device).size() > 1; }
  std::string served_models() const { return is_classical ? ClassicalSpec::all_names() : model; }

  // The model that it was configured or started for.
  std::string model;
  std::string device;
  // Everything that one worker holds.
  int64_t memory_bytes = 0;
  int64_t replicas = 1;
  // The device's default when absent.
  std::optional<int64_t> max_running;
  // From the warm-up when absent.
  std::optional<int64_t> max_step_tokens;
  // The same for all pools of a model.
  Precision precision = Precision::kFloat32;
  // Nobody configured or loaded it, so it may be evicted to make room for another pool.
  bool on_demand = false;
  // It is in the config, so it stays when it fails, to be tried again.
  bool is_configured = true;
  // Its model is a classical method, so it serves all the others too.
  bool is_classical = false;
  // Nobody chose its GPU. So if it cannot start there, a pool on another device takes its place.
  bool may_move = false;
  // Of such a pool: the GPUs that were tried before, and why the first of them failed.
  std::vector<std::string> failed_gpus;
  std::string placement_note;
};

// The paths of the worker programs, and the watchdog's limit.
struct WorkerOptions {
  std::string program;
  std::string cuda_program;
  std::string classical_program;
  // A worker that gives no sign of progress for this long is replaced.
  double timeout_seconds = 120;
};

// What pools report to the metrics. The calls come on the event loop.
struct PoolEvents {
  std::function<void(const PoolOptions&, int64_t tokens, int64_t requests)> on_batch;
  // Also for each slice of a batch that yields, and for a batch that is given up.
  std::function<void(const PoolOptions&, double seconds)> on_device_time;
  std::function<void(const PoolOptions&)> on_restart;
};

// The config's devices and pools, once checked: each pool is on some of the devices, and a device's
// pools fit its memory together.
struct DispatcherOptions {
  std::vector<DeviceOptions> devices;
  std::vector<PoolOptions> pools;
  WorkerOptions worker;
  PoolEvents events;
  // Why the node does not use a GPU that the machine has, and what to do. Mostly empty.
  std::string gpu_note;
};

// The budget of a pool that nobody sized: at least room for its weights, libtorch and ordinary
// batches, and by default for long series with covariates too.
inline int64_t least_pool_bytes(int64_t weight_bytes, const DeviceOptions& device) {
  // The classical pool has no weights and no libtorch.
  if (weight_bytes == 0) return (64 + 2 * std::ssize(device.cores)) * kMiB;
  return round_up(weight_bytes + weight_bytes / 8 + (device.is_gpu() ? 1536 : 384) * kMiB, kMiB);
}
inline int64_t default_pool_bytes(int64_t weight_bytes, const DeviceOptions& device) {
  if (weight_bytes == 0) return least_pool_bytes(0, device);
  return least_pool_bytes(weight_bytes, device) + (device.is_gpu() ? 2048 : 640) * kMiB;
}

}  // namespace ainode
