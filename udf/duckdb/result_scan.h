#pragma once

#include "udf/duckdb/api.h"

namespace ainode::duck {

// Registers the table function __ainode_results of statement.h.
void add_result_scan(duckdb_connection connection);

}  // namespace ainode::duck
