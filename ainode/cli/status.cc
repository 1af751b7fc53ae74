#include <cmath>
#include <iostream>
#include <nlohmann/json.hpp>

#include "ainode/base/machine.h"
#include "ainode/base/table.h"
#include "ainode/base/units.h"
#include "ainode/cli/commands.h"
#include "ainode/client/admin.h"

namespace ainode {
namespace {

using Json = nlohmann::ordered_json;

std::string as_json(const api::NodeStatus& node, const Address& address) {
  Json devices = Json::array();
  for (const api::DeviceStatus& device : node.devices) {
    devices.push_back({{"name", device.name},
                       {"cores", device.cores},
                       {"budget_bytes", device.budget_bytes},
                       {"reserved_bytes", device.reserved_bytes}});
  }
  Json pools = Json::array();
  for (const api::PoolStatus& pool : node.pools) {
    pools.push_back({{"id", pool.id},
                     {"model", pool.model},
                     {"device", pool.device},
                     {"state", pool.state},
                     {"pids", pool.pids},
                     {"budget_bytes", pool.budget_bytes},
                     {"reserved_bytes", pool.reserved_bytes},
                     {"peak_bytes", pool.peak_bytes},
                     {"weight_bytes", pool.weight_bytes},
                     {"bytes_per_token", pool.bytes_per_token},
                     {"max_step_tokens", pool.max_step_tokens},
                     {"tokens_per_second", std::llround(pool.tokens_per_second)},
                     {"waiting", pool.waiting},
                     {"running", pool.running},
                     {"restarts", pool.restarts},
                     {"message", pool.__isset.message ? Json(pool.message) : Json()}});
  }
  const Json all = {{"address", address.to_string()},
                    {"version", node.node_version},
                    {"pid", node.pid},
                    {"state", node.state},
                    {"jobs", node.jobs},
                    {"devices", devices},
                    {"pools", pools}};
  return all.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string describe_pools(const std::vector<api::PoolStatus>& pools) {
  if (pools.empty()) return "No pools. One starts when a model is first used.\n";
  std::vector<std::vector<std::string>> rows = {{"POOL", "MODEL", "DEVICE", "STATE", "PID",
                                                 "BUDGET", "RESERVED", "PEAK", "WAITING", "RUNNING",
                                                 "RESTARTS"}};
  std::string failures;
  for (const api::PoolStatus& pool : pools) {
    rows.push_back({cat(pool.id), pool.model, pool.device, pool.state, join(pool.pids, ","),
                    format_bytes(pool.budget_bytes), format_bytes(pool.reserved_bytes),
                    format_bytes(pool.peak_bytes), cat(pool.waiting), cat(pool.running),
                    cat(pool.restarts)});
    if (pool.__isset.message) failures += cat("\nPool ", pool.id, ": ", pool.message, "\n");
  }
  return format_table(rows) + failures;
}

std::string as_text(const api::NodeStatus& node, const Address& address) {
  std::vector<std::vector<std::string>> devices = {{"DEVICE", "CORES", "BUDGET", "RESERVED"}};
  for (const api::DeviceStatus& device : node.devices) {
    devices.push_back({device.name, format_cores(device.cores), format_bytes(device.budget_bytes),
                       format_bytes(device.reserved_bytes)});
  }
  return cat("ainode ", node.node_version, " is ", node.state, " at ", address.to_string(),
             " (pid ", node.pid, "), with ", node.jobs, node.jobs == 1 ? " job" : " jobs",
             " open.\n\n", format_table(devices), "\n", describe_pools(node.pools));
}

}  // namespace

void status(bool wants_json) {
  const Endpoint endpoint = Endpoint::from_environment();
  std::cout << (wants_json ? as_json : as_text)(node_status(endpoint), endpoint.address);
}

}  // namespace ainode
