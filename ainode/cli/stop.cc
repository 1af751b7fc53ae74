#include <iostream>

#include "ainode/cli/commands.h"
#include "ainode/client/admin.h"

namespace ainode {

void stop() {
  const bool was_running = stop_node(Endpoint::from_environment());
  std::cout << (was_running ? "The node has stopped.\n" : "No node was running.\n");
}

}  // namespace ainode
