#pragma once

#include "ainode/client/endpoint.h"

// The Admin service. These wait for their answer, and throw an Error if none comes.
namespace ainode {

api::NodeStatus node_status(const Endpoint& endpoint);

// Returns once the node has drained and stopped; false if the user's own node was not running.
bool stop_node(const Endpoint& endpoint);

}  // namespace ainode
