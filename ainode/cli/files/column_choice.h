#pragma once

#include <optional>
#include <vector>

#include "ainode/cli/files/raw_table.h"

namespace ainode {

// Which columns of a RawTable hold the time, the values, the keys and the covariates, by index.
struct ColumnChoice {
  struct Covariate {
    size_t column = 0;
    bool is_numeric = false;
  };

  size_t time = 0;
  // The time as SQL over the table's source, since it may be spread over several columns.
  std::string time_sql;
  // One, unless value_cols names several.
  std::vector<size_t> values;
  std::vector<size_t> keys;
  // Those of the keys that make groups.
  std::vector<size_t> groups;
  // The first `known_covariates` are known in advance.
  std::vector<Covariate> covariates;
  size_t known_covariates = 0;
};

// Finds the columns that the flags name, guesses the others and shows the guess. Throws an Error
// that names the flag to give where there is more than one sensible choice, or none.
ColumnChoice choose_columns(const Database& database, const RawTable& table,
                            const FileOptions& options);

}  // namespace ainode
