#pragma once

#include <string>

#include "udf/duckdb/arguments.h"

// The SQL behind each function. DuckDB's stable C API has no table function that takes a table,
// so a macro expands to a query that drives these functions in the caller's own plan:
//
//   __ainode_sql(arguments)       The text of that query.
//   __ainode_columns(all, named)  The named columns of the source, or an error about a missing one.
//   __ainode_open(site, zone, source)
//                                 Begins a run, each time that the query is executed.
//   __ainode_number(site)         A different number for each row.
//   __ainode_collect(site, series, size, row)
//                                 Takes one of the `size` rows of the series with that number. The
//                                 largest value that it returns for a series is its handle.
//   __ainode_submit(site, key, handle, sample, group, place, totals)
//                                 Asks for a series' forecast, and returns its index. Under
//                                 group_cols, it has that place in the group of that number.
//                                 HierarchyCall::add_series explains `totals`.
//   __ainode_results(site, ...)   A table of the results as they come, joined to the series.
//   __ainode_time(stored, sample) A result's time, in the type of the input time `sample`.
//
// The Python package follows a query from another connection:
//
//   __ainode_progress(source)     "DONE TOTAL UNIT ACTIVITY" of the run that reads the table of
//                                 that name, or NULL before it has read all of it.
namespace ainode::duck {

std::string make_statement(const Arguments& arguments, int64_t site);

}  // namespace ainode::duck
