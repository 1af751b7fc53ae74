#pragma once

#include <string>

#include "udf/duckdb/arguments.h"

// The SQL behind each function. DuckDB's stable C API has no table function that takes a table,
// so a macro expands to a query that drives these functions in the caller's own plan:
//
//   __ainode_sql(arguments)           the text of that query
//   __ainode_open(site, zone)         a new run, each time that the query is executed
//   __ainode_note_times(site, rows)   learns where one series ends, and returns `site`
//   __ainode_submit(site, key, rows)  takes one series, and returns its index
//   __ainode_results(site, ...)       a table of the results as they come, joined to the series
//   __ainode_time(stored, sample)     a result's time, in the type of `sample`
namespace ainode::duck {

std::string make_statement(const Arguments& arguments, int64_t site);

}  // namespace ainode::duck
