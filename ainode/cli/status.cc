#include <iostream>

#include "ainode/cli/commands.h"
#include "ainode/cli/json.h"
#include "ainode/client/admin.h"
#include "ainode/common/base/table.h"
#include "ainode/common/base/units.h"
#include "ainode/common/os/machine.h"

namespace ainode {
namespace {

std::string as_json_text(const api::NodeStatus& node, const Address& address) {
  Json devices = Json::array();
  for (const api::DeviceStatus& device : node.devices) {
    devices.push_back({{"name", device.name},
                       {"cores", device.cores},
                       {"budget_bytes", device.budget_bytes},
                       {"reserved_bytes", device.reserved_bytes}});
  }
  std::vector<Row> pools;
  pools.reserve(node.pools.size());
  for (const api::PoolStatus& pool : node.pools)
    pools.push_back(row_of(ListedPool(pool, address.to_string())));
  const Json all = {{"address", address.to_string()},
                    {"version", node.node_version},
                    {"pid", node.pid},
                    {"state", node.state},
                    {"jobs", node.jobs},
                    {"cpu_isa", node.__isset.cpu_isa ? Json(node.cpu_isa) : Json()},
                    {"devices", devices},
                    {"pools", as_json(pools)},
                    {"iotdb", node.__isset.iotdb ? Json(node.iotdb) : Json()},
                    {"cluster", node.__isset.cluster ? Json(node.cluster) : Json()},
                    {"gpu", node.__isset.gpu ? Json(node.gpu) : Json()}};
  return format_json(all);
}

std::string describe_pools(const std::vector<api::PoolStatus>& pools) {
  if (pools.empty()) return "No pools. One starts when a model is first used.\n";
  std::vector<std::vector<std::string>> rows = {{"POOL", "MODEL", "DEVICE", "STATE", "PID",
                                                 "BUDGET", "RESERVED", "PEAK", "WAITING", "RUNNING",
                                                 "RESTARTS"}};
  std::string failures;
  for (const api::PoolStatus& pool : pools) {
    const std::string model =
        pool.precision == "float32" ? pool.model : formatted("{} ({})", pool.model, pool.precision);
    rows.push_back({std::to_string(pool.id), model, pool.device, pool.state, join(pool.pids, ","),
                    format_bytes(pool.budget_bytes), format_bytes(pool.reserved_bytes),
                    format_bytes(pool.peak_bytes), std::to_string(pool.waiting),
                    std::to_string(pool.running), std::to_string(pool.restarts)});
    if (pool.__isset.message)
      failures += formatted("\nPool {}: {}\n", pool.id, printable(pool.message));
  }
  return format_table(rows) + failures;
}

std::string describe_node(const api::NodeStatus& node, const Address& address) {
  std::vector<std::vector<std::string>> devices = {{"DEVICE", "CORES", "BUDGET", "RESERVED"}};
  for (const api::DeviceStatus& device : node.devices) {
    devices.push_back({device.name, format_cores(device.cores), format_bytes(device.budget_bytes),
                       format_bytes(device.reserved_bytes)});
  }
  return formatted(
      "ainode {} is {} at {} (pid {}), with {} open.\n{}{}{}{}\n{}\n{}", node.node_version,
      node.state, address.to_string(), node.pid, counted(node.jobs, "job"),
      node.__isset.cpu_isa ? formatted("CPU pools use the instruction set {}.\n", node.cpu_isa)
                           : "",
      node.__isset.iotdb ? formatted("As IoTDB's AINode {}.\n", node.iotdb) : "",
      node.__isset.cluster ? formatted("In {}.\n", node.cluster) : "",
      node.__isset.gpu ? formatted("Note: {}.\n", node.gpu) : "", format_table(devices),
      describe_pools(node.pools));
}

}  // namespace

void status(bool wants_json) {
  const Endpoint endpoint = Endpoint::from_environment();
  std::cout << (wants_json ? as_json_text : describe_node)(node_status(endpoint), endpoint.address);
}

}  // namespace ainode
