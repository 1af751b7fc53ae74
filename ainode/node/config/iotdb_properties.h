#pragma once

#include <string>
#include <string_view>

#include "ainode/node/config/config.h"

namespace ainode {

// Reads the iotdb-ainode.properties of IoTDB's own AINode, and throws as parse_config does. The
// node gets the default devices.
Config parse_iotdb_properties(std::string_view text, const std::string& source,
                              const Machine& machine);

}  // namespace ainode
