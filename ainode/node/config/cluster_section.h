#pragma once

#include "ainode/node/config/config.h"
#include "ainode/node/config/config_table.h"

namespace ainode {

// The part of [cluster] that a client needs too.
std::optional<cluster::Options> read_cluster_options(const ConfigTable& file);

// Reads all of it, once [node] and [tls] are in `config`.
void read_cluster(const ConfigTable& file, Config& config);

}  // namespace ainode
