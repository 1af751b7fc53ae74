#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gen/ainode_types.h"
#include "udf/duckdb/column.h"

namespace ainode::duck {

inline constexpr std::string_view kValuesFunction = "forecast_values";

// What a user passed to a function. The node judges the values of `options`.
struct Arguments {
  std::string function;
  std::string source;
  std::string time_col;
  std::string value_col;
  std::vector<std::string> id_cols;
  api::JobOptions options;
  // DuckDB is only trying out a macro that wraps the call, and some arguments have no value yet.
  bool has_placeholders = false;
};

// The named arguments, all of which default to NULL.
const std::vector<std::string_view>& argument_names();

// Reads a struct that has `function`, `source` and named arguments, in whatever types the user
// gave. Throws an Error that names the argument at fault.
Arguments read_arguments(const Column& packed, idx_t row);

// In the order in which a series carries them.
std::vector<std::string> covariate_cols(const api::JobOptions& options);

}  // namespace ainode::duck
