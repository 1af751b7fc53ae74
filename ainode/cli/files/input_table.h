#pragma once

#include <string>
#include <vector>

#include "ainode/cli/files/database.h"
#include "ainode/cli/files/options.h"
#include "ainode/forecasting/calendar/times.h"

namespace ainode {

// Describes the view `input`, which holds the file's rows: the names of its columns, by role.
struct InputTable {
  TimeType time_type = TimeType::kTimestamp;
  std::string time_col;
  std::string value_col;
  std::vector<std::string> id_cols;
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
