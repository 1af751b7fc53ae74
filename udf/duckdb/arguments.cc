#include "udf/duckdb/arguments.h"

#include <array>
#include <charconv>
#include <set>

#include "ainode/common/base/error.h"
#include "ainode/common/interface/interface.h"

namespace ainode::duck {
namespace {

using udf::Scalar;

Scalar scalar_at(const Column& column, idx_t row) {
  if (column.is_null(row)) return {};
  if (column.type() == DUCKDB_TYPE_VARCHAR) {
    return {Scalar::Kind::kText, std::string(column.text(row))};
  }
  if (column.type() == DUCKDB_TYPE_BOOLEAN) {
    return {Scalar::Kind::kOther, std::string(column.text(row))};
  }
  if (!column.is_numeric()) return {Scalar::Kind::kOther, std::string(column.describe_type())};
  // The shortest spelling in its own type, so that 0.1::real means 0.1.
  std::array<char, 32> digits{};
  const double number = column.number(row);
  const std::to_chars_result written =
      column.type() == DUCKDB_TYPE_FLOAT
          ? std::to_chars(digits.begin(), digits.end(), static_cast<float>(number))
          : std::to_chars(digits.begin(), digits.end(), number);
  return {Scalar::Kind::kOther, {digits.data(), written.ptr}};
}

udf::Given given_at(const Column& column, idx_t row) {
  if (column.type() != DUCKDB_TYPE_LIST) return {{scalar_at(column, row)}};
  udf::Given list{.is_list = true};
  const duckdb_list_entry range = column.range(row);
  for (idx_t i = 0; i < range.length; ++i) {
    list.items.push_back(scalar_at(column.items(), range.offset + i));
  }
  return list;
}

// What DuckDB passes for a parameter of the user's macro while it creates that.
bool is_placeholder(const Column& column, idx_t row) {
  return column.type() == DUCKDB_TYPE_VARCHAR && column.text(row).starts_with("0_macro_parameters");
}

}  // namespace

Arguments read_arguments(std::string_view function, std::span<const Column> values, idx_t row) {
  const std::vector<interface::Argument> signature =
      interface::function_named(function).signature();
  if (values.size() != 1 + signature.size()) fail_invalid("the values do not match the function");
  std::map<std::string, udf::Given> given;
  Arguments arguments;
  arguments.function = function;
  std::set<std::string> names;
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i].is_null(row)) continue;
    const std::string name(i == 0 ? "source" : signature[i - 1].name);
    names.insert(name);
    if (is_placeholder(values[i], row)) {
      arguments.has_placeholders = true;
    } else {
      given[name] = given_at(values[i], row);
    }
  }
  if (arguments.has_placeholders) {
    for (const Scalar& key : given["id_cols"].items) arguments.id_cols.push_back(key.text);
    if (names.contains("value_cols")) arguments.options.value_cols = {""};
    if (names.contains("grouping_sets")) arguments.options.grouping_sets = {""};
    return arguments;
  }
  arguments = {udf::read_arguments(arguments.function, given)};
  if (arguments.function == udf::kValuesFunction) {
    // As the macro has them.
    arguments.source = "__ainode_values";
    arguments.time_col = "t";
    arguments.value_col = "v";
  }
  return arguments;
}

}  // namespace ainode::duck
