#pragma once

#include <vector>

#include "udf/common/time_type.h"
#include "udf/duckdb/column.h"

namespace ainode::duck {

// One of DuckDB's types that a time column may have.
struct TimeColumnType {
  duckdb_type id;
  // Of one stored value.
  size_t bytes;
  udf::TimeType times;

  // As on the wire.
  int64_t read(const Column& column, idx_t row) const;
  void write(duckdb_vector vector, idx_t row, int64_t stored) const;
};

const std::vector<TimeColumnType>& time_column_types();
// Null for a type that cannot be a time column's.
const TimeColumnType* find_time_column_type(duckdb_type id);

}  // namespace ainode::duck
