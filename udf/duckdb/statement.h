#pragma once

#include <string>

#include "udf/duckdb/arguments.h"

// The SQL behind each function. DuckDB's stable C API has no table function that takes a table,
// so a macro expands to a query that drives these functions in the caller's own plan:
//
//   __ainode_sql(now, has_time_zones, function, source, argument...)
//                                 The text of that query. `now` is not read. now() makes DuckDB
//                                 bind a prepared statement anew for each execution, which gives
//                                 that a call site of its own and the present time zone.
//   __ainode_columns(all, name...)
//                                 The named columns of the source, or an error about a missing one.
//   __ainode_number()             A different number for each row.
//   __ainode_collect(site, series, size, time, value...)
//                                 Takes one of the `size` rows of the series with that number. The
//                                 largest value that it returns for a series is its handle.
//   __ainode_submit(site, zone, handle, sample, group, place, totals, key name, key text...)
//                                 Asks for a series' forecast, and returns its index. Under
//                                 group_cols, it has that place in the group of that number.
//                                 HierarchyCall::add_series explains `totals`.
//   __ainode_no_series(site)      The index -1, which stands in when there may be no series.
//   __ainode_results(site, ...)   A table of the results as they come, joined to the series.
//   __ainode_time(stored, sample) A result's time, in the type of the input time `sample`.
//
// Most of a small call's time goes on parsing, binding and optimizing that query, so it has as few
// subqueries and expressions as the arguments allow.
//
// The Python package follows a query from another connection:
//
//   __ainode_progress(source)     "DONE TOTAL UNIT ACTIVITY" of the run that reads the table of
//                                 that name, or NULL before it has read all of it.
namespace ainode::duck {

// What the query depends on besides the user's arguments.
struct Expansion {
  // The number of a CallSite.
  int64_t site = 0;
  // Whether the database is known to have the setting TimeZone.
  bool has_time_zones = false;
};

std::string make_statement(const Arguments& arguments, const Expansion& expansion);

}  // namespace ainode::duck
