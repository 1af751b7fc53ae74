#pragma once

#include "ainode/cli/config.h"
#include "ainode/cli/config_table.h"

namespace ainode {

// Reads [cluster], once [node] and [tls] are in `config`.
void read_cluster(const ConfigTable& file, Config& config);

}  // namespace ainode
