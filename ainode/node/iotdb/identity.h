#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ainode/common/os/address.h"

namespace ainode::iotdb {

// What the node remembers of its cluster. The file is the one that IoTDB's own AINode keeps, and
// either can start from what the other wrote. Both calls throw an Error that names it.
struct Identity {
  static std::string path_in(const std::string& system_dir) {
    return system_dir + "/system.properties";
  }
  // Empty if there is no file.
  static Identity read(const std::string& system_dir);
  // It has an id.
  void write(const std::string& system_dir) const;

  std::optional<int32_t> id;
  // To ask when the seed is away.
  std::vector<Address> config_nodes;
  // The cluster stopped it, with REMOVE AINODE.
  bool is_removed = false;
};

}  // namespace ainode::iotdb
