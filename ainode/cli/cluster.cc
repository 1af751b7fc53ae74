#include <cmath>
#include <iostream>

#include "ainode/cli/commands.h"
#include "ainode/cli/json.h"
#include "ainode/client/admin.h"
#include "ainode/common/base/table.h"
#include "ainode/common/base/units.h"
#include "ainode/node/config/config.h"

namespace ainode {
namespace {

cluster::Options cluster_to_show(const std::optional<std::string>& config_path) {
  if (!config_path) {
    if (const std::optional<cluster::Options> named = Endpoint::from_environment().cluster)
      return *named;
  }
  if (const std::optional<cluster::Options> own = load_cluster_options(config_path)) return *own;
  fail_invalid(
      "no cluster is named; set AINODE_ADDRESS=etcd://host:port/NAME, or give a --config that has "
      "[cluster]");
}

Json nodes_as_json(const cluster::View& view) {
  Json nodes = Json::array();
  for (const cluster::NodeRecord& node : view.nodes) {
    Json& object = nodes.emplace_back(Json{{"address", node.address}});
    object.update(Json::parse(format_record(node)));
  }
  return nodes;
}

std::string nodes_as_text(const cluster::View& view, const cluster::Options& options) {
  if (view.nodes.empty()) {
    return formatted("{} has no nodes. One joins with [cluster] in its config.\n",
                     options.to_string());
  }
  std::vector<std::vector<std::string>> rows = {
      {"NODE", "STATE", "VERSION", "FREE", "POOLS", "PRECISION", "DIGEST", "TOKENS/S"}};
  for (const cluster::NodeRecord& node : view.nodes) {
    std::vector<std::string> start = {node.address, node.state, node.version,
                                      format_bytes(node.free_bytes)};
    const auto add_row = [&](std::initializer_list<std::string> rest) {
      rows.push_back(std::exchange(start, std::vector<std::string>(start.size())));
      rows.back().insert(rows.back().end(), rest);
    };
    for (const cluster::ModelRecord& model : node.models) {
      if (model.state != "loaded" && model.state != "failed") continue;
      add_row(
          {model.id, model.precision, model.digest.substr(0, 12),
           model.can_run() ? std::to_string(std::llround(model.tokens_per_second)) : model.state});
    }
    if (!start.front().empty()) add_row({"none", "", "", ""});
  }
  return format_table(rows);
}

}  // namespace

void cluster_nodes(const std::optional<std::string>& config_path, bool wants_json) {
  const cluster::Options options = cluster_to_show(config_path);
  const cluster::View view = view_of(options);
  for (const std::string& record : view.malformed)
    std::cerr << "ainode: skipped the malformed record " << printable(record) << '\n';
  const std::string token = Endpoint::from_environment().token;
  for (const cluster::NodeRecord& node : view.nodes) {
    if (token.empty() || is_trusted(node, options, token)) continue;
    std::cerr << "ainode: " << printable(node.address)
              << " has not signed its record with AINODE_TOKEN, so queries skip it\n";
  }
  std::cout << (wants_json ? format_json(nodes_as_json(view)) : nodes_as_text(view, options));
}

}  // namespace ainode
