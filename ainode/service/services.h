#pragma once

#include <functional>

#include "ainode/jobs/model_admin.h"
#include "ainode/service/auth.h"
#include "ainode/service/metrics.h"

namespace ainode {

// What the calls act on. All of it outlives the server.
struct Services {
  Jobs& jobs;
  ModelAdmin& models;
  const Pools& pools;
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
