#pragma once

#include <optional>
#include <vector>

#include "ainode/node/config/config.h"
#include "ainode/node/config/config_table.h"

namespace ainode {

// Replaces the device "cpu" in `options` by its parts, if it is the only CPU device and is too
// large for one worker, and moves each of its pools to a part. `declared` are the [[device]]
// tables.
//
// The pools have been read against the whole device, so no config is refused because of parts that
// it did not ask for: the device then gets fewer parts, or stays whole.
void divide_cpu(const std::vector<ConfigTable>& declared, const Machine& machine,
                DispatcherOptions& options);

// The device "cpu" as a whole, also once it is divided. Nothing if there is none, or if there are
// other CPU devices, since the config then has a layout of its own.
std::optional<DeviceOptions> divisible_cpu(const std::vector<DeviceOptions>& devices);

}  // namespace ainode
