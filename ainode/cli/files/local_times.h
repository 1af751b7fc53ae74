#pragma once

#include "ainode/cli/files/spelling.h"

namespace ainode {

// The `timezone` argument for the table `rows`, whose times are in its column c0: --timezone, or
// else a zone that explains the times' offsets, or the hour that they have twice. Empty if they
// need none. `keys` are the table's key columns, each after a comma.
//
// For zoned times it defines two SQL macros: wall_clock(t), which is a TIMESTAMP, and
// with_offset(t), which is its text. They and the node follow the machine's rules for the zone,
// since those that DuckDB was built with get no updates.
std::string settle_zone(const Database& database, const TimeSpelling& times, std::string_view keys,
                        const FileOptions& options);

}  // namespace ainode
