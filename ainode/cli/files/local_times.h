#pragma once

#include <optional>
#include <string>

#include "ainode/cli/files/database.h"

namespace ainode {

// Defines two SQL macros of a zoned time: wall_clock(t), which is a TIMESTAMP, and with_offset(t),
// which is its text. They follow the zone `name`, or else the machine's. Returns the `timezone`
// argument under which the node follows the same rules. Those are the machine's, since the ones
// that DuckDB was built with get no updates.
std::string define_local_times(const Database& database, const std::optional<std::string>& name);

}  // namespace ainode
