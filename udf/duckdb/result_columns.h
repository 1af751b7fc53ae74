#pragma once

#include <functional>
#include <string>
#include <vector>

#include "gen/ainode_types.h"
#include "udf/duckdb/output.h"

namespace ainode::duck {

// One row of a series' result. A series with no forecast has one row, and empty arrays.
struct ResultRow {
  const std::string& model;
  const api::SeriesResult& result;
  size_t number;
};

struct ResultColumn {
  // A time is a BIGINT in the time column's own units until the query restores its type.
  enum class Kind : uint8_t { kTime, kInteger, kNumber, kNumbers, kText };

  std::string name;
  Kind kind;
  std::function<void(const ResultRow&, const Output&, idx_t)> write;

  Type type() const;
};

// What follows the keys.
const std::vector<ResultColumn>& result_columns();

size_t row_count(const api::SeriesResult& result);

}  // namespace ainode::duck
