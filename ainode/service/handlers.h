#pragma once

#include <functional>
#include <memory>

#include "ainode/jobs/jobs.h"

namespace apache::thrift {
class TProcessor;
}

namespace ainode {

// What the calls of thrift/ainode.thrift act on. All of it outlives the server.
struct Services {
  Jobs& jobs;
  const Pools& pools;
  // Called when a client has begun to drain the node. It must not wait.
  std::function<void()> on_stop;
};

// Answers the calls of the one connection on `socket`.
std::shared_ptr<apache::thrift::TProcessor> make_processor(const Services& services, int socket);

}  // namespace ainode
