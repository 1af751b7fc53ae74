#pragma once

#include <memory>
#include <mutex>
#include <set>

#include "ainode/node/iotdb/load_sample.h"
#include "ainode/node/iotdb/loader.h"
#include "ainode/node/iotdb/membership.h"
#include "ainode/node/iotdb/models.h"
#include "ainode/node/iotdb/service.h"
#include "ainode/node/iotdb/status.h"
#include "gen/AINode.h"

namespace ainode::iotdb {

// What all connections have in common.
struct Shared {
  Shared(Options given, NodeParts parts) : options(std::move(given)), node(std::move(parts)) {}

  const Options options;
  const NodeParts node;
  ModelCalls models{options, node.sources, node.admin, node.jobs};
  Loader loader{node.admin, node.pools};
  LoadSampler load_sampler{options.system_dir};
  Membership membership{options};

  std::mutex mutex;
  std::set<std::string> logged_options;  // Guarded by mutex.
};

// An empty message is left out.
wire::Status make_status(Code code, std::string_view message = "");

// Answers one connection's calls. The references outlive it.
std::shared_ptr<wire::AINodeIf> make_handler(Shared& shared, const Stream& stream,
                                             CallMemory& room);

}  // namespace ainode::iotdb
