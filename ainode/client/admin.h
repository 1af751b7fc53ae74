#pragma once

#include "ainode/client/endpoint.h"
#include "ainode/client/listings.h"
#include "ainode/common/etcd/directory.h"

// The calls that are no part of a job. These wait for their answer, and throw an Error if none
// comes.
namespace ainode {

cluster::View view_of(const cluster::Options& where, const Endpoint& caller = {});

// These four also take a cluster, and ask each of its nodes that answers.
std::vector<ListedPool> list_pools(const Endpoint& endpoint);
std::vector<api::ModelInfo> list_models(const Endpoint& endpoint);
std::vector<ListedJob> list_jobs(const Endpoint& endpoint);
// Returns the job's status afterwards. One that had ended stays as it was.
api::JobStatus cancel_job(const Endpoint& endpoint, const std::string& job_id);

api::NodeStatus node_status(const Endpoint& endpoint);
// These may take minutes. `on_wait` is called a few times a second meanwhile, and by asking the
// node something finds out if that has fallen silent.
using OnWait = std::function<void()>;
void add_model(const Endpoint& endpoint, const std::string& id, const std::string& source,
               const OnWait& on_wait);
void add_adapter(const Endpoint& endpoint, const std::string& id, const std::string& source,
                 const std::string& base, const OnWait& on_wait);
void pull_model(const Endpoint& endpoint, const std::string& id, const OnWait& on_wait);
void remove_model(const Endpoint& endpoint, const std::string& id, const OnWait& on_wait);
void load_model(const Endpoint& endpoint, const std::string& id, const std::string& device,
                const OnWait& on_wait);
void unload_model(const Endpoint& endpoint, const std::string& id, const OnWait& on_wait);

// For the user's own node, which it does not start.
bool is_running(const Endpoint& endpoint);
// Returns once the node has drained and stopped; false if the user's own node was not running.
bool stop_node(const Endpoint& endpoint);

}  // namespace ainode
