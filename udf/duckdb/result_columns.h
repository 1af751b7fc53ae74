#pragma once

#include <functional>
#include <string>
#include <vector>

#include "gen/ainode_types.h"
#include "udf/duckdb/output.h"

namespace ainode::duck {

// One row of a result, which is a series' or one of its windows. One with no steps has one row.
struct ResultRow {
  const std::string& model;
  const api::SeriesResult& result;
  size_t number;
};

struct ResultColumn {
  // A time is a BIGINT in the time column's own units until the query restores its type.
  enum class Kind : uint8_t { kTime, kStep, kCount, kNumber, kNumbers, kFlag, kText };

  std::string name;
  Kind kind;
  std::function<void(const ResultRow&, const Output&, idx_t)> write;

  Type type() const;
};

// What follows the keys, for an operation of JobOptions.
const std::vector<ResultColumn>& result_columns(std::string_view operation);
// Whether any function has it. `name` is in lower case.
bool is_result_column(std::string_view name);

size_t row_count(const api::SeriesResult& result);

}  // namespace ainode::duck
