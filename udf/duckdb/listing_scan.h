#pragma once

#include "udf/duckdb/api.h"

namespace ainode::duck {

// Registers the table function __ainode_listing('jobs', 'pools' or 'models'), which asks the node
// each time that its query runs.
void add_listing_scan(duckdb_connection connection);

}  // namespace ainode::duck
