#pragma once

#include <string>
#include <vector>

#include "ainode/cli/files/database.h"
#include "ainode/cli/files/options.h"
#include "ainode/forecasting/calendar/times.h"

namespace ainode {

// Describes the view `input`, which holds the file's rows: the names of its columns, by role.
struct InputTable {
  // The columns that tell the series of a table of results apart: its keys, and `target`.
  std::vector<std::string> series_columns(const Database& database, std::string_view results) const;

  TimeType time_type = TimeType::kTimestamp;
  std::string time_col;
  std::vector<std::string> value_cols;
  // Whether those were given as a list, so that results have the column `target`.
  bool has_targets = false;
  std::vector<std::string> id_cols;
  std::vector<std::string> group_cols;
  std::vector<std::string> future_covariate_cols;
  std::vector<std::string> past_covariate_cols;
  // If the times have offsets, the `timezone` argument for the SQL function. The macros of
  // local_times.h are then defined.
  std::string timezone;
};

// Reads the file into that view, with keys as text. Empty rows, totals and footnotes are left out;
// any other cell that cannot be read throws an Error that gives its line.
InputTable load_input(const Database& database, const FileOptions& options);

}  // namespace ainode
