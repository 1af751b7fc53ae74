#pragma once

#include <functional>

#include "ainode/common/net/call_memory.h"
#include "ainode/node/jobs/model_admin.h"
#include "ainode/node/service/auth.h"
#include "ainode/node/service/metrics.h"

namespace ainode {

// The largest frame that the node takes: max_frame_size, or less if its copies would not fit
// max_queued_memory.
inline int64_t frame_limit_bytes(const Limits& limits) {
  return std::min(limits.max_frame_bytes,
                  MemoryBudget::most_bytes(limits.max_queued_bytes) / CallMemory::kCopies);
}

// What the calls act on. All of it outlives the server.
struct NodeAccess {
  JobTable& jobs;
  ModelAdmin& models;
  const PoolManager& pools;
  const std::vector<PoolOptions>& configured_pools;
  Metrics& metrics;
  const Limits& limits;
  const AuthOptions& auth;
  // Called when a client has begun to drain the node. It must not wait.
  std::function<void()> on_stop;
  // Nothing unless the node serves IoTDB.
  std::function<std::optional<std::string>()> describe_iotdb;
  // Likewise, unless it is in a cluster.
  std::function<std::optional<std::string>()> describe_cluster;
};

}  // namespace ainode
