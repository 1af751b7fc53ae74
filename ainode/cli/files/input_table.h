#pragma once

#include <string>
#include <vector>

#include "ainode/cli/files/database.h"
#include "ainode/cli/files/options.h"
#include "ainode/forecasting/calendar/times.h"

namespace ainode {

// Describes the view `input`, which holds the file's rows: the names of its columns, by role.
struct InputTable {
  // The columns that tell the series of a table of results apart: its keys, `target` and
  // `grouped_by`.
  std::vector<std::string> series_columns(const Database& database, std::string_view results) const;
  // What `grouped_by`, or a column that only explain has, is called. It gives way to a key of its
  // name.
  std::string result_column(std::string name) const;
  // SQL for whether a row of results is a total over that one of id_cols.
  std::string is_summed(size_t key, std::string_view table_prefix = "") const;
  // SQL for how many keys a row of results is not a total over.
  std::string depth_in_hierarchy() const;

  TimeType time_type = TimeType::kTimestamp;
  std::string time_col;
  std::vector<std::string> value_cols;
  // Whether those were given as a list, so that results have the column `target`.
  bool has_targets = false;
  std::vector<std::string> id_cols;
  // The groups and the covariates that there are, by the name of their argument.
  std::map<std::string, std::vector<std::string>> further_cols;
  // The `timezone` argument, or empty. Zoned times have the macros of local_times.h.
  std::string timezone;
  // As that argument has them.
  std::vector<std::string> grouping_sets;

  bool is_zoned() const { return time_type == TimeType::kTimestampTz; }
};

// Reads the file into that view, with keys as text. Empty rows, totals, footnotes and a second
// table are left out; any other cell that cannot be read throws an Error that gives its line.
InputTable load_input(const Database& database, const FileOptions& options);

}  // namespace ainode
