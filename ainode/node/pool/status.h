#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "ainode/node/pool/options.h"

namespace ainode {

// These mirror their namesakes in thrift/ainode.thrift, which explains the fields.

struct DeviceStatus {
  DeviceOptions options;
  int64_t reserved_bytes = 0;
};

struct PoolStatus {
  bool serves(std::string_view model_id) const {
    return std::ranges::count(split(model, ','), model_id) > 0;
  }

  int id = 0;
  std::string model;
  std::string device;
  std::string state;
  std::vector<int32_t> pids;
  int64_t budget_bytes = 0;
  int64_t reserved_bytes = 0;
  int64_t peak_bytes = 0;
  int64_t bytes_per_token = 0;
  int64_t waiting = 0;
  int64_t running = 0;
  int64_t restarts = 0;
  int64_t weight_bytes = 0;
  int64_t max_step_tokens = 0;
  double tokens_per_second = 0;
  std::string message;
  bool on_demand = false;
  Precision precision = Precision::kFloat32;
  // The rest are not on the wire.
  bool is_configured = false;
  bool is_leaving = false;
  // The models that it was configured or loaded for.
  std::set<std::string> kept_for;
};

// A snapshot of all devices and pools.
struct DispatcherStatus {
  std::vector<DeviceStatus> devices;
  std::vector<PoolStatus> pools;
  std::string gpu_note;
};

}  // namespace ainode
