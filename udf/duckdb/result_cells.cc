#include "udf/duckdb/result_cells.h"

#include <cmath>

namespace ainode::duck {
namespace {

using Kind = udf::ResultColumn::Kind;

struct WriteCell {
  void operator()(std::monostate) const { out.set_null(row); }
  void operator()(std::string_view text) const { out.set_text(row, text); }
  void operator()(int64_t number) const {
    kind == Kind::kStep ? out.set(row, static_cast<int32_t>(number)) : out.set(row, number);
  }
  void operator()(const std::vector<double>& numbers) const {
    idx_t next = out.set_list(row, numbers.size());
    for (const double number : numbers) {
      std::isnan(number) ? out.items().set_null(next++) : out.items().set(next++, number);
    }
  }
  void operator()(auto plain) const { out.set(row, plain); }

  Kind kind;
  Output out;
  idx_t row;
};

}  // namespace

Type type_of_kind(Kind kind) {
  switch (kind) {
    case Kind::kTime:
    case Kind::kCount:
      return type_of(DUCKDB_TYPE_BIGINT);
    case Kind::kStep:
      return type_of(DUCKDB_TYPE_INTEGER);
    case Kind::kNumber:
      return type_of(DUCKDB_TYPE_DOUBLE);
    case Kind::kNumbers:
      return list_of(type_of(DUCKDB_TYPE_DOUBLE));
    case Kind::kFlag:
      return type_of(DUCKDB_TYPE_BOOLEAN);
    case Kind::kText:
      break;
  }
  return type_of(DUCKDB_TYPE_VARCHAR);
}

void write_cell(Kind kind, const udf::Cell& cell, const Output& out, idx_t row) {
  // DuckDB reads the range of a NULL list too.
  if (kind == Kind::kNumbers) out.set_list(row, 0);
  std::visit(WriteCell{kind, out, row}, cell);
}

}  // namespace ainode::duck
