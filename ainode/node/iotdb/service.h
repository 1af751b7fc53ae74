#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "ainode/common/net/frames.h"
#include "ainode/node/iotdb/options.h"
#include "ainode/node/jobs/model_admin.h"

namespace ainode::iotdb {

// What IoTDB's calls act on. All of it outlives the service.
struct NodeParts {
  JobTable& jobs;
  ModelAdmin& admin;
  const PoolManager& pools;
  const Sources& sources;
  const Limits& limits;
  // Called when the cluster has removed the node. It must not wait.
  std::function<void()> on_stop;
};

struct Shared;

// The node as the AINode of an Apache IoTDB cluster.
class Service {
 public:
  // Throws an Error if the stored identity is damaged.
  Service(Options options, NodeParts parts);
  // Its sessions have ended.
  ~Service();

  // One connection that speaks thrift/iotdb.thrift. The references outlive it.
  std::unique_ptr<FrameHandler> open_session(const Stream& stream, CallMemory& room);
  // Begins to join the cluster, if one is configured. The port is open by now.
  void start_joining();
  // Why joining failed for good, if it has.
  std::optional<Error> rejection() const;
  // Its address, and how far joining has got, for people.
  std::string describe() const;

 private:
  std::unique_ptr<Shared> shared_;
};

}  // namespace ainode::iotdb
