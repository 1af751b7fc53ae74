#include "udf/duckdb/time_column.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace ainode::duck {

const std::vector<TimeColumnType>& time_column_types() {
  constexpr int64_t kDayUs = 86'400'000'000;
  // The ends of a date's or a timestamp's range stand for infinity.
  constexpr int64_t kFinite = INT64_MAX - 1;
  static const std::vector<TimeColumnType> types = {
      {DUCKDB_TYPE_DATE, "date", 4, -(INT32_MAX - 1), INT32_MAX - 1, kDayUs},
      {DUCKDB_TYPE_TIMESTAMP, "timestamp", 8, -kFinite, kFinite},
      {DUCKDB_TYPE_TIMESTAMP_S, "timestamp", 8, -kFinite, kFinite, 1'000'000},
      {DUCKDB_TYPE_TIMESTAMP_MS, "timestamp", 8, -kFinite, kFinite, 1000},
      {DUCKDB_TYPE_TIMESTAMP_NS, "timestamp", 8, -kFinite, kFinite, 1, 1000},
      {DUCKDB_TYPE_TIMESTAMP_TZ, "timestamptz", 8, -kFinite, kFinite},
      {DUCKDB_TYPE_TINYINT, "integer", 1, INT8_MIN, INT8_MAX},
      {DUCKDB_TYPE_SMALLINT, "integer", 2, INT16_MIN, INT16_MAX},
      {DUCKDB_TYPE_INTEGER, "integer", 4, INT32_MIN, INT32_MAX},
      {DUCKDB_TYPE_BIGINT, "integer", 8, INT64_MIN, INT64_MAX},
      {DUCKDB_TYPE_HUGEINT, "integer", 16, INT64_MIN, INT64_MAX},
      {DUCKDB_TYPE_UTINYINT, "integer", 1, 0, UINT8_MAX},
      {DUCKDB_TYPE_USMALLINT, "integer", 2, 0, UINT16_MAX},
      {DUCKDB_TYPE_UINTEGER, "integer", 4, 0, UINT32_MAX},
      {DUCKDB_TYPE_UBIGINT, "integer", 8, 0, INT64_MAX},
      {DUCKDB_TYPE_UHUGEINT, "integer", 16, 0, INT64_MAX},
  };
  return types;
}

const TimeColumnType* find_time_column_type(duckdb_type id) {
  const auto found = std::ranges::find(time_column_types(), id, &TimeColumnType::id);
  return found == time_column_types().end() ? nullptr : &*found;
}

int64_t TimeColumnType::read(const Column& column, idx_t row) const {
  constexpr int64_t kNull = INT64_MIN;
  const std::optional<int64_t> stored = column.is_null(row) ? std::nullopt : column.integer(row);
  if (!stored || *stored < lowest || *stored > highest) return kNull;
  // Rounded down, before 1970 too.
  const int64_t whole = *stored / divisor - (*stored % divisor < 0 ? 1 : 0);
  int64_t time = 0;
  return __builtin_mul_overflow(whole, multiplier, &time) ? kNull : time;
}

std::optional<int64_t> TimeColumnType::to_stored(int64_t wire_time) const {
  int64_t stored = 0;
  if (wire_time % multiplier != 0 ||
      __builtin_mul_overflow(wire_time / multiplier, divisor, &stored) || stored < lowest ||
      stored > highest) {
    return std::nullopt;
  }
  return stored;
}

void TimeColumnType::write(duckdb_vector vector, idx_t row, int64_t stored) const {
  // Little-endian, so each width is a prefix of the widest.
  const std::array<int64_t, 2> widest = {stored, stored < 0 ? -1 : 0};
  std::memcpy(static_cast<char*>(duckdb_vector_get_data(vector)) + row * bytes, widest.data(),
              bytes);
}

}  // namespace ainode::duck
