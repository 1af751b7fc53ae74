#pragma once

#include <optional>
#include <string>

#include "ainode/common/base/zone_changes.h"

namespace ainode::duck {

// The rules by which this DuckDB shows the times of a zone. Each DuckDB has its own, of its own age
// and with names of its own, and a forecast for midnight has to show as midnight there. Gives
// nothing for UTC, for an offset such as +05:30, and for a name that DuckDB does not know.
// Thread-safe.
std::optional<ZoneChanges> zone_rules(const std::string& name);

}  // namespace ainode::duck
