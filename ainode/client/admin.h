#pragma once

#include "ainode/client/endpoint.h"

// The Admin service. These wait for their answer, and throw an Error if none comes.
namespace ainode {

api::NodeStatus node_status(const Endpoint& endpoint);
std::vector<api::JobStatus> list_jobs(const Endpoint& endpoint);
// Returns the job's status afterwards. One that had ended stays as it was.
api::JobStatus cancel_job(const Endpoint& endpoint, const std::string& job_id);

// Returns once the node has drained and stopped; false if the user's own node was not running.
bool stop_node(const Endpoint& endpoint);

}  // namespace ainode
