#pragma once

#include <string>
#include <variant>
#include <vector>

#include "udf/common/arguments.h"

namespace ainode::udf {

// One row of a result, which is a series' or one of its windows. One with no steps has one row.
struct ResultRow {
  const std::string& model;
  const api::SeriesResult& result;
  size_t number;
};

// The first is NULL. Text points into the row. Among numbers in a list, NaN is NULL.
using Cell =
    std::variant<std::monostate, int64_t, double, bool, std::string_view, std::vector<double>>;

struct ResultColumn {
  // A time is an integer in the time column's own units.
  enum class Kind : uint8_t { kTime, kStep, kCount, kNumber, kNumbers, kFlag, kText };

  std::string_view name;
  Kind kind;
  Cell (*read)(const ResultRow&);
  std::string_view help;
};

// What follows the keys in the result of a function.
std::vector<ResultColumn> columns_of_function(std::string_view function);
// The same without the columns that only an argument which the call lacks would fill.
std::vector<ResultColumn> columns_of_call(const Arguments& arguments);

// The name under which `key`, one of `keys`, comes back.
std::string output_name_of_key(const std::string& key, const std::vector<std::string>& keys);

// The name under which `column` comes back beside `keys`.
std::string output_name_of_column(const ResultColumn& column, const std::vector<std::string>& keys);

size_t row_count(const api::SeriesResult& result);

}  // namespace ainode::udf
