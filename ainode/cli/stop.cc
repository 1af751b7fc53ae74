#include <iostream>

#include "ainode/cli/commands.h"
#include "ainode/client/admin.h"

namespace ainode {

void stop() {
  Endpoint endpoint = Endpoint::from_environment();
  endpoint.remedy = "unless it has stopped already, check AINODE_ADDRESS";
  const bool was_running = stop_node(endpoint);
  std::cout << (was_running ? "The node has stopped.\n" : "No node was running.\n");
}

}  // namespace ainode
