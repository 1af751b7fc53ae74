#pragma once

#include <string>

#include "udf/duckdb/arguments.h"

// The SQL behind ainode.forecast. DuckDB's stable C API has no table function that takes a table,
// so a macro expands to a query that drives these scalar functions in the caller's own plan:
//
//   __ainode_sql(arguments)            the text of that query
//   __ainode_open(options, names...)   a new call, each time that the query runs
//   __ainode_submit(call, key, rows)   takes one series, and never waits
//   __ainode_poll(call, count)         waits briefly for results; a recursive CTE repeats it, and
//                                      DuckDB looks for Ctrl-C between rounds
//   __ainode_wait(call)                does poll's waiting outside the recursion, because DuckDB 1
//                                      spins a core for as long as a round takes
//   __ainode_time(stored, sample)      a result's time, in the type of `sample`
namespace ainode::duck {

std::string macro_definition();
std::string forecast_statement(const Arguments& arguments);

}  // namespace ainode::duck
