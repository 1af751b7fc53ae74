#pragma once

#include "ainode/node/config/config.h"
#include "ainode/node/config/config_table.h"

namespace ainode {

// Reads the [[device]] and [[pool]] tables of `file` into `options`.
void read_devices_and_pools(const ConfigTable& file, const Machine& machine,
                            DispatcherOptions& options);

// The catalogue's entry for the model that `key` names, or nothing if the key is absent.
inline std::optional<CatalogueEntry> read_model(const ConfigTable& table, std::string_view key,
                                                const Machine& machine) {
  return table.parsed(key, [&](const std::string& name) { return machine.catalogue.find(name); });
}

}  // namespace ainode
