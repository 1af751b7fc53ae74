#pragma once

#include <map>
#include <set>
#include <vector>

#include "ainode/cli/files/raw_table.h"

namespace ainode {

// Which columns of a RawTable hold the time, the values, the keys and the covariates, by index.
struct ColumnChoice {
  // By the name of the SQL argument, such as time_col or id_cols. The values are under value_cols.
  std::map<std::string, std::vector<size_t>> roles;
  // The time as SQL over the table's source, since it may be spread over several columns.
  std::string time_sql;
  // The values, and the covariates that are no categories.
  std::set<size_t> numeric;
  // As that argument has them.
  std::vector<std::string> grouping_sets;
};

// Finds the columns that the flags name, guesses the others and shows the guess. Throws an Error
// that names the flag to give where there is more than one sensible choice, or none.
ColumnChoice choose_columns(const Database& database, const RawTable& table,
                            const FileOptions& options);

}  // namespace ainode
