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

// A [[device]] of the config, or one part of it: a set of cores, or a GPU, with a memory budget.
struct DeviceOptions {
  std::string name;
  std::vector<int> cores;
  int64_t memory_bytes = 0;
  // Empty for a CPU.
  std::string gpu_uuid;
  std::vector<Precision> precisions = {Precision::kFloat32};
  // Set for a part: how many threads each of its workers runs.
  std::optional<int64_t> threads;

  bool has(Precision precision) const { return std::ranges::count(precisions, precision) > 0; }
  bool is_gpu() const { return !gpu_uuid.empty(); }
  // A GPU runs one batch while the host prepares the next.
  int64_t max_batches_in_flight() const { return is_gpu() ? 2 : 1; }
  int64_t slot_bytes() const { return is_gpu() ? message::kGpuSlotBytes : message::kCpuSlotBytes; }
  // On a GPU, enough for two full batches of short series.
  int64_t default_max_running() const { return is_gpu() ? message::kMostRunning : 256; }
};

// A large device "cpu" is divided into parts, "cpu/0", "cpu/1" and so on, each of which is a device
// of its own. The name "cpu" then stands for all of them.
inline std::string part_name(std::string_view whole, int64_t number) {
  return formatted("{}/{}", whole, number);
}
inline bool is_part(std::string_view device) { return device.find('/') != std::string_view::npos; }
// Of a device that is no part, its own name.
inline std::string whole_device(std::string_view device) {
  return std::string(device.substr(0, device.find('/')));
}
inline int64_t count_parts(const std::vector<DeviceOptions>& devices) {
  return std::ranges::count_if(devices, is_part, &DeviceOptions::name);
}

// A split pool's device is its ranks' devices, with commas between.
inline std::vector<std::string_view> devices_in(std::string_view device) {
  return split(device, ',');
}
inline bool is_on_device(std::string_view pools_device, std::string_view name) {
  return pools_device == name || whole_device(pools_device) == name ||
         std::ranges::count(devices_in(pools_device), name) > 0;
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
  // It is a pool on demand that helps a pool on another part with a backlog. It gives way to all
  // other pools, and no job fails because of it.
  bool is_helper = false;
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
  // Why the CPU has fewer parts than would suit its cores, and what to do. Mostly empty.
  std::string parts_note;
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
