#pragma once

#include <optional>
#include <string>

#include "ainode/common/os/address.h"

namespace ainode::iotdb {

// [iotdb] in conf/ainode.toml explains them.
struct Options {
  Address listen{.host = "127.0.0.1", .port = 10810};
  std::optional<Address> seed_config_node;
  std::string cluster_name = "defaultCluster";
  bool compact = false;
  // Below IoTDB's 60, after which a DataNode sends the call again.
  double timeout_seconds = 55;
  std::string system_dir;
  // Empty for none.
  std::string models_dir;
  // A further user of this machine who may change models and stop the node; see Peer::is_one_of.
  std::string user;
};

}  // namespace ainode::iotdb
