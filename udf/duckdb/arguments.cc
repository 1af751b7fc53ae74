#include "udf/duckdb/arguments.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>

#include "ainode/base/error.h"

namespace ainode::duck {
namespace {

// One argument, or one item of a list.
struct Value {
  std::string name;
  Column column;
  idx_t row;

  bool is_null() const { return column.is_null(row); }
  bool is_text() const { return column.type() == DUCKDB_TYPE_VARCHAR; }

  // What DuckDB passes for a parameter of the user's macro while it creates that.
  bool is_placeholder() const {
    return !is_null() && is_text() && column.text(row).starts_with("0_macro_parameters");
  }

  [[noreturn]] void reject(std::string_view expected) const {
    std::string actual(column.describe_type());
    if (is_null()) {
      actual = "NULL";
    } else if (column.is_numeric()) {
      actual = cat(column.number(row));
    } else if (is_text()) {
      actual = quote(column.text(row), '\'');
    }
    fail_invalid(name, " must be ", expected, ", but it is ", actual);
  }
};

void read(const Value& value, std::string& out) {
  if (value.is_null() || !value.is_text()) value.reject("text in single quotes");
  out = value.column.text(value.row);
}

void read(const Value& value, double& out) {
  std::optional<double> number;
  if (value.is_null()) value.reject("a number");
  if (value.is_text()) {
    number = parse_number(trim(value.column.text(value.row)));
  } else if (value.column.type() == DUCKDB_TYPE_FLOAT) {
    // Through its shortest spelling, so that 0.1::real means 0.1.
    std::array<char, 32> digits{};
    const auto single = static_cast<float>(value.column.number(value.row));
    number = parse_number({digits.data(), std::to_chars(digits.begin(), digits.end(), single).ptr});
  } else if (value.column.is_numeric()) {
    number = value.column.number(value.row);
  }
  if (!number) value.reject("a number");
  out = *number;
}

void read(const Value& value, int64_t& out) {
  double number = 0;
  read(value, number);
  if (number != std::floor(number) || std::abs(number) > 0x1p53) value.reject("a whole number");
  out = static_cast<int64_t>(number);
}

// A single item stands for a list of one.
template <typename Item>
void read(const Value& value, std::vector<Item>& out) {
  if (value.column.type() != DUCKDB_TYPE_LIST) {
    read(value, out.emplace_back());
    return;
  }
  const duckdb_list_entry range = value.column.range(value.row);
  for (idx_t i = 0; i < range.length; ++i) {
    read({"each of " + value.name, value.column.items(), range.offset + i}, out.emplace_back());
  }
}

class PackedArguments {
 public:
  PackedArguments(const Column& packed, idx_t row) {
    for (idx_t i = 0; i < packed.field_count(); ++i) {
      const std::string name = packed.field_name(i);
      values_.emplace(name, Value{name, packed.field(i), row});
    }
  }

  bool has_placeholders() const {
    return std::ranges::any_of(values_,
                               [](const auto& entry) { return entry.second.is_placeholder(); });
  }

  // Returns whether it was given.
  template <typename Out>
  bool take(const std::string& name, Out& out) const {
    const auto found = values_.find(name);
    if (found == values_.end() || found->second.is_null() || found->second.is_placeholder())
      return false;
    read(found->second, out);
    return true;
  }

  void require(const std::string& name, std::string& out, std::string_view meaning) const {
    if (!take(name, out) || trim(out).empty()) fail_invalid(name, " is required: ", meaning);
  }

 private:
  std::map<std::string, Value> values_;
};

// Column names ignore case, as DuckDB's do.
class ColumnRoles {
 public:
  void add(std::string_view role, const std::vector<std::string>& columns) {
    for (const std::string& column : columns) {
      if (column.empty()) fail_invalid(role, " has an empty column name");
      const auto [earlier, is_new] = roles_.emplace(lower_case(column), role);
      if (is_new) continue;
      if (earlier->second == role) fail_invalid(role, " names the column '", column, "' twice");
      fail_invalid("the column '", column, "' is in both ", earlier->second, " and ", role);
    }
  }

 private:
  std::map<std::string, std::string_view> roles_;
};

void check_columns(const Arguments& arguments) {
  ColumnRoles keys;
  keys.add("time_col", {arguments.time_col});
  keys.add("value_col", {arguments.value_col});
  keys.add("id_cols", arguments.id_cols);
  ColumnRoles inputs;
  inputs.add("value_col", {arguments.value_col});
  inputs.add("future_covariate_cols", arguments.options.future_covariate_cols);
  inputs.add("past_covariate_cols", arguments.options.past_covariate_cols);
}

}  // namespace

// The arguments that go to the node as they are.
#define AINODE_FOR_EACH_OPTION(DO) \
  DO(horizon)                      \
  DO(model)                        \
  DO(level)                        \
  DO(quantiles)                    \
  DO(freq)                         \
  DO(context)                      \
  DO(future_covariate_cols)        \
  DO(past_covariate_cols)          \
  DO(min_value)                    \
  DO(max_value)                    \
  DO(on_error)                     \
  DO(timeout)                      \
  DO(timezone)                     \
  DO(align)                        \
  DO(duplicates)                   \
  DO(fill)                         \
  DO(as_of)                        \
  DO(windows)                      \
  DO(stride)                       \
  DO(last_n)                       \
  DO(since)                        \
  DO(options)

const std::vector<std::string_view>& argument_names() {
#define AINODE_NAME(field) #field,
  static const std::vector<std::string_view> names = {"time_col", "value_col", "id_cols", "until",
                                                      AINODE_FOR_EACH_OPTION(AINODE_NAME)};
#undef AINODE_NAME
  return names;
}

Arguments read_arguments(const Column& packed, idx_t row) {
  const PackedArguments given(packed, row);
  Arguments arguments;
  api::JobOptions& options = arguments.options;
  given.take("function", arguments.function);
  const bool is_of_values = arguments.function == kValuesFunction;
  options.__set_operation(is_of_values ? "forecast" : arguments.function);
  given.take("id_cols", arguments.id_cols);
  arguments.has_placeholders = given.has_placeholders();
  if (arguments.has_placeholders) return arguments;
  given.require("source", arguments.source, "the first argument, a query, a table or a file");
  given.require("time_col", arguments.time_col, "the column of times, as in time_col => 'day'");
  given.require("value_col", arguments.value_col,
                "the column to forecast, as in value_col => 'units'");

#define AINODE_TAKE(field) options.__isset.field = given.take(#field, options.field);
  AINODE_FOR_EACH_OPTION(AINODE_TAKE)
#undef AINODE_TAKE

  options.__isset.until_time = given.take("until", options.until_time);

  // It has no status column.
  if (is_of_values && !options.__isset.on_error) options.__set_on_error("fail");
  check_columns(arguments);
  return arguments;
}

std::vector<std::string> covariate_cols(const api::JobOptions& options) {
  std::vector<std::string> names = options.future_covariate_cols;
  names.insert(names.end(), options.past_covariate_cols.begin(), options.past_covariate_cols.end());
  return names;
}

}  // namespace ainode::duck
