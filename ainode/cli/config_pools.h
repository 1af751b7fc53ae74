#pragma once

#include "ainode/cli/config.h"
#include "ainode/cli/config_table.h"

namespace ainode {

// Reads the [[device]] and [[pool]] tables of `file` into `options`.
void read_devices_and_pools(const ConfigTable& file, const Machine& machine, PoolsOptions& options);

// For ConfigTable::parsed.
inline const CatalogueEntry* model_named(const std::string& name) { return &find_model(name); }

}  // namespace ainode
