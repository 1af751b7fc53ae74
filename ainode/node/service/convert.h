#pragma once

#include <string>
#include <vector>

#include "ainode/node/jobs/job.h"
#include "ainode/node/pool/status.h"
#include "ainode/node/registry/model_info.h"
#include "gen/ainode_types.h"

// Between Thrift's types and the node's own, so that nothing behind the service depends on Thrift.
namespace ainode {

// The fields of api::JobOptions that from_wire reads.
std::vector<std::string> job_option_names();

JobOptions from_wire(const api::JobOptions& wire);
// Throws an Error for an array whose length is not whole.
std::vector<SeriesGroup> from_wire(const std::vector<api::Series>& wire);

api::NodeError to_wire(const Error& error);
api::JobStatus to_wire(const JobStatus& status);
api::SeriesResult to_wire(const SeriesResult& result);
inline api::SeriesResult to_wire(const GroupRunner::Result& result) { return to_wire(*result); }
api::Progress to_wire(const Progress& progress);
api::ModelInfo to_wire(const ModelInfo& model);
api::DeviceStatus to_wire(const DeviceStatus& device);
api::PoolStatus to_wire(const PoolStatus& pool);

template <typename Item>
auto to_wire(const std::vector<Item>& items) {
  std::vector<decltype(to_wire(items.front()))> wire;
  wire.reserve(items.size());
  for (const Item& item : items) wire.push_back(to_wire(item));
  return wire;
}

}  // namespace ainode
