#pragma once

#include "ainode/node/config/config.h"
#include "ainode/node/config/config_table.h"

namespace ainode {

// Reads the keys of [cluster] that a client needs too. Nothing if there is no such section.
std::optional<cluster::Options> read_cluster_options(const ConfigTable& file);

// Reads the whole of [cluster], once [node] and [tls] are in `config`.
void read_cluster(const ConfigTable& file, Config& config);

}  // namespace ainode
