#pragma once

#include <span>

#include "udf/common/arguments.h"
#include "udf/duckdb/column.h"

namespace ainode::duck {

struct Arguments : udf::Arguments {
  // DuckDB is only trying out a macro that wraps the call, and some arguments have no value yet.
  // Then only `function` and `id_cols` are set.
  bool has_placeholders = false;
};

// `values` are the source and then each argument of the function's signature, in whatever types the
// user gave. Throws an Error that names the argument at fault.
Arguments read_arguments(std::string_view function, std::span<const Column> values, idx_t row);

}  // namespace ainode::duck
