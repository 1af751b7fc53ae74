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
      {DUCKDB_TYPE_DATE, 4, {"date", -(INT32_MAX - 1), INT32_MAX - 1, kDayUs}},
      {DUCKDB_TYPE_TIMESTAMP, 8, {"timestamp", -kFinite, kFinite}},
      {DUCKDB_TYPE_TIMESTAMP_S, 8, {"timestamp", -kFinite, kFinite, 1'000'000}},
      {DUCKDB_TYPE_TIMESTAMP_MS, 8, {"timestamp", -kFinite, kFinite, 1000}},
      {DUCKDB_TYPE_TIMESTAMP_NS, 8, {"timestamp", -kFinite, kFinite, 1, 1000}},
      {DUCKDB_TYPE_TIMESTAMP_TZ, 8, {"timestamptz", -kFinite, kFinite}},
      {kZonedNanoseconds, 8, {"timestamptz", -kFinite, kFinite, 1, 1000}},
      {DUCKDB_TYPE_TINYINT, 1, {"integer", INT8_MIN, INT8_MAX}},
      {DUCKDB_TYPE_SMALLINT, 2, {"integer", INT16_MIN, INT16_MAX}},
      {DUCKDB_TYPE_INTEGER, 4, {"integer", INT32_MIN, INT32_MAX}},
      {DUCKDB_TYPE_BIGINT, 8, {"integer", INT64_MIN, INT64_MAX}},
      {DUCKDB_TYPE_HUGEINT, 16, {"integer", INT64_MIN, INT64_MAX}},
      {DUCKDB_TYPE_UTINYINT, 1, {"integer", 0, UINT8_MAX}},
      {DUCKDB_TYPE_USMALLINT, 2, {"integer", 0, UINT16_MAX}},
      {DUCKDB_TYPE_UINTEGER, 4, {"integer", 0, UINT32_MAX}},
      {DUCKDB_TYPE_UBIGINT, 8, {"integer", 0, INT64_MAX}},
      {DUCKDB_TYPE_UHUGEINT, 16, {"integer", 0, INT64_MAX}},
  };
  return types;
}

const TimeColumnType* find_time_column_type(duckdb_type id) {
  const auto found = std::ranges::find(time_column_types(), id, &TimeColumnType::id);
  return found == time_column_types().end() ? nullptr : &*found;
}

int64_t TimeColumnType::read(const Column& column, idx_t row) const {
  return times.to_wire(column.is_null(row) ? std::nullopt : column.integer(row));
}

void TimeColumnType::write(duckdb_vector vector, idx_t row, int64_t stored) const {
  // Little-endian, so each width is a prefix of the widest.
  const std::array<int64_t, 2> widest = {stored, stored < 0 ? -1 : 0};
  std::memcpy(static_cast<char*>(duckdb_vector_get_data(vector)) + row * bytes, widest.data(),
              bytes);
}

}  // namespace ainode::duck
