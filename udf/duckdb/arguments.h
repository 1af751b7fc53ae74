#pragma once

#include "udf/common/arguments.h"
#include "udf/duckdb/column.h"

namespace ainode::duck {

struct Arguments : udf::Arguments {
  // DuckDB is only trying out a macro that wraps the call, and some arguments have no value yet.
  // Then only `function` and `id_cols` are set.
  bool has_placeholders = false;
};

// Reads a struct that has `function`, `source` and named arguments, in whatever types the user
// gave. Throws an Error that names the argument at fault.
Arguments read_arguments(const Column& packed, idx_t row);

}  // namespace ainode::duck
