#include "udf/duckdb/result_columns.h"

#include <algorithm>
#include <cstring>

namespace ainode::duck {
namespace {

using Kind = ResultColumn::Kind;
using Field = std::string api::SeriesResult::*;

constexpr size_t kItemBytes = 8;

int64_t bits_at(const std::string& packed, size_t index) {
  int64_t bits = 0;
  std::memcpy(&bits, packed.data() + index * kItemBytes, kItemBytes);
  return bits;
}

ResultColumn packed(std::string name, Kind kind, Field field) {
  return {std::move(name), kind, [field](const ResultRow& from, const Output& out, idx_t row) {
            const std::string& array = from.result.*field;
            from.number < array.size() / kItemBytes ? out.set(row, bits_at(array, from.number))
                                                    : out.set_null(row);
          }};
}

ResultColumn text(std::string name, Field field) {
  return {
      std::move(name), Kind::kText, [field](const ResultRow& from, const Output& out, idx_t row) {
        (from.result.*field).empty() ? out.set_null(row) : out.set_text(row, from.result.*field);
      }};
}

void write_step(const ResultRow& from, const Output& out, idx_t row) {
  from.result.times.empty() ? out.set_null(row)
                            : out.set(row, static_cast<int32_t>(from.number + 1));
}

void write_quantiles(const ResultRow& from, const Output& out, idx_t row) {
  const std::string& array = from.result.quantiles;
  const size_t levels = array.size() / kItemBytes / row_count(from.result);
  const idx_t first = out.set_list(row, levels);
  if (levels == 0) out.set_null(row);
  for (size_t i = 0; i < levels; ++i)
    out.items().set(first + i, bits_at(array, from.number * levels + i));
}

void write_model(const ResultRow& from, const Output& out, idx_t row) {
  out.set_text(row, from.model);
}

}  // namespace

Type ResultColumn::type() const {
  switch (kind) {
    case Kind::kTime:
      return type_of(DUCKDB_TYPE_BIGINT);
    case Kind::kInteger:
      return type_of(DUCKDB_TYPE_INTEGER);
    case Kind::kNumber:
      return type_of(DUCKDB_TYPE_DOUBLE);
    case Kind::kNumbers:
      return list_of(type_of(DUCKDB_TYPE_DOUBLE));
    case Kind::kText:
      break;
  }
  return type_of(DUCKDB_TYPE_VARCHAR);
}

const std::vector<ResultColumn>& result_columns() {
  using Result = api::SeriesResult;
  static const std::vector<ResultColumn> columns = {
      packed("ts", Kind::kTime, &Result::times),
      {"step", Kind::kInteger, write_step},
      packed("forecast", Kind::kNumber, &Result::forecast),
      packed("mean", Kind::kNumber, &Result::mean),
      packed("lower", Kind::kNumber, &Result::lower),
      packed("upper", Kind::kNumber, &Result::upper),
      {"quantiles", Kind::kNumbers, write_quantiles},
      {"model", Kind::kText, write_model},
      text("freq", &Result::freq),
      text("status", &Result::status),
      text("message", &Result::message),
  };
  return columns;
}

size_t row_count(const api::SeriesResult& result) {
  return std::max<size_t>(result.times.size() / kItemBytes, 1);
}

}  // namespace ainode::duck
