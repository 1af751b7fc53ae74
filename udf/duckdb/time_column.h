#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "udf/duckdb/column.h"

namespace ainode::duck {

// One of DuckDB's types that a time column may have, and how it maps to times on the wire.
struct TimeColumnType {
  duckdb_type id;
  // As JobOptions.time_type has it.
  std::string_view wire_name;
  // Of one stored value, and its range.
  size_t bytes;
  int64_t lowest;
  int64_t highest;
  // wire time = stored value * multiplier / divisor
  int64_t multiplier = 1;
  int64_t divisor = 1;

  // NULL on the wire for what has no finite time.
  int64_t read(const Column& column, idx_t row) const;
  // Nothing for a time that this type cannot hold.
  std::optional<int64_t> to_stored(int64_t wire_time) const;
  void write(duckdb_vector vector, idx_t row, int64_t stored) const;
};

const std::vector<TimeColumnType>& time_column_types();
// Null for a type that cannot be a time column's.
const TimeColumnType* find_time_column_type(duckdb_type id);

}  // namespace ainode::duck
