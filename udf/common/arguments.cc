#include "udf/common/arguments.h"

#include <algorithm>
#include <cmath>

#include "ainode/common/base/error.h"
#include "ainode/common/base/packed.h"
#include "ainode/common/interface/interface.h"
#include "ainode/common/interface/mistyped.h"

namespace ainode::udf {
namespace {

[[noreturn]] void reject(const std::string& name, const Scalar& value, std::string_view expected) {
  std::string actual = value.kind == Scalar::Kind::kText ? sql_text(value.text) : value.text;
  if (value.kind == Scalar::Kind::kNull) actual = "NULL";
  fail_invalid("{} must be {}, but it is {}", name, expected, actual);
}

void read(const std::string& name, const Scalar& value, std::string& out) {
  if (value.kind != Scalar::Kind::kText) reject(name, value, "text in single quotes");
  out = value.text;
}

void read(const std::string& name, const Scalar& value, double& out) {
  const std::optional<double> number = parse_number(trim(value.text));
  if (!number) reject(name, value, "a number");
  out = *number;
}

void read(const std::string& name, const Scalar& value, int64_t& out) {
  double number = 0;
  read(name, value, number);
  if (number != std::floor(number) || std::abs(number) > 0x1p53) {
    reject(name, value, "a whole number");
  }
  out = static_cast<int64_t>(number);
}

void read(const std::string& name, const Scalar& value, bool& out) {
  const std::string word = lower_case(trim(value.text));
  if (word != "true" && word != "false") reject(name, value, "true or false");
  out = word == "true";
}

template <typename Out>
void read_given(const std::string& name, const Given& given, Out& out) {
  if (given.is_list && name == "model")
    fail_invalid("model is a list; to average models, write them as one text, 'chronos-2,ets'");
  if (given.is_list && name == "value_col")
    fail_invalid("value_col is a list; give several columns as value_cols");
  read(name, given.is_list ? Scalar{Scalar::Kind::kOther, "a list"} : given.items.at(0), out);
}

// A single item stands for a list of one.
template <typename Item>
void read_given(const std::string& name, const Given& given, std::vector<Item>& out) {
  for (const Scalar& item : given.items) {
    read(given.is_list ? "each of " + name : name, item, out.emplace_back());
  }
}

struct ArgumentReader {
  // Returns whether it was given.
  template <typename Out>
  bool take(const std::string& name, Out& out) const {
    const auto found = given.find(name);
    if (found != given.end()) read_given(name, found->second, out);
    return found != given.end();
  }

  void require(const std::string& name, std::string& out, std::string_view meaning) const {
    if (!take(name, out) || trim(out).empty()) fail_invalid("{} is required: {}", name, meaning);
  }

  const std::map<std::string, Given>& given;
};

// Column names ignore case.
class ColumnRoles {
 public:
  void add(std::string_view role, const std::vector<std::string>& columns) {
    for (const std::string& column : columns) {
      if (column.empty()) fail_invalid("{} has an empty column name", role);
      const auto [earlier, is_new] = roles_.emplace(lower_case(column), role);
      if (is_new) continue;
      if (earlier->second == role) fail_invalid("{} names the column '{}' twice", role, column);
      fail_invalid("the column '{}' is in both {} and {}", column, earlier->second, role);
    }
  }

 private:
  std::map<std::string, std::string_view> roles_;
};

void check_columns(const Arguments& arguments) {
  const api::JobOptions& options = arguments.options;
  const char* value_role = options.value_cols.empty() ? "value_col" : "value_cols";
  ColumnRoles keys;
  keys.add("time_col", {arguments.time_col});
  keys.add(value_role, arguments.targets());
  keys.add("id_cols", arguments.id_cols);
  ColumnRoles().add("group_cols", options.group_cols);
  for (const std::string& column : options.group_cols) {
    if (std::ranges::count(arguments.id_cols, lower_case(column), lower_case) == 0)
      fail_invalid(
          "group_cols has '{}', which is not one of id_cols{}. Correct it, or add it there too",
          column, interface::name_the_nearest(column, arguments.id_cols));
  }
  ColumnRoles inputs;
  inputs.add(value_role, arguments.targets());
  inputs.add("future_covariate_cols", arguments.options.future_covariate_cols);
  inputs.add("past_covariate_cols", arguments.options.past_covariate_cols);
}

}  // namespace

Arguments read_arguments(std::string_view function, std::map<std::string, Given> given) {
  // A stride that is no number of steps has a field of its own.
  if (const auto stride = given.find("stride");
      stride != given.end() && !parse_number(trim(stride->second.items.at(0).text))) {
    given["stride_duration"] = std::move(given.extract(stride).mapped());
  }
  const ArgumentReader reader{given};
  Arguments arguments{std::string(function)};
  api::JobOptions& options = arguments.options;
#define AINODE_TAKE(name, field, ...) options.__isset.field = reader.take(#name, options.field);
  AINODE_NODE_ARGUMENTS(AINODE_TAKE)
#undef AINODE_TAKE
  options.__isset.stride_duration = reader.take("stride_duration", options.stride_duration);
  if (function == kValuesFunction) {
    options.__set_operation("forecast");
    options.__set_freq("1");
    // It has no status column.
    if (!options.__isset.on_error) options.__set_on_error("fail");
    return arguments;
  }
  options.__set_operation(arguments.function);
  reader.take("id_cols", arguments.id_cols);
  reader.require("source", arguments.source, "the first argument, a query or a table");
  reader.require("time_col", arguments.time_col, "the column of times, as in time_col => 'day'");
  if (!options.__isset.value_cols) {
    reader.require("value_col", arguments.value_col,
                   "the column to forecast, as in value_col => 'units'");
  } else if (given.contains("value_col")) {
    fail_invalid("give value_col or value_cols, not both");
  } else if (options.value_cols.empty()) {
    fail_invalid("value_cols is empty; list the columns to forecast");
  }
  check_columns(arguments);
  if (!options.grouping_sets.empty() &&
      interface::function_named(function).has(interface::kTotals)) {
    arguments.sets =
        read_grouping_sets(std::exchange(options.grouping_sets, {}), arguments.id_cols);
    for (const GroupingSet& set : arguments.sets) options.grouping_sets.push_back(set.name);
  }
  return arguments;
}

bool sums_events(const api::JobOptions& options) {
  const std::string how = lower_case(trim(options.duplicates));
  return (how == "sum" || how == "count") && !options.raw;
}

bool needs_latest_times(const api::JobOptions& options) {
  return sums_events(options) || !options.grouping_sets.empty();
}

void set_zone_changes(const ZoneChanges& changes, api::JobOptions& options) {
  options.__set_zone_changes(pack(changes.times));
  options.__set_zone_offsets(pack(changes.offsets));
}

std::vector<std::string> covariate_cols(const api::JobOptions& options) {
  std::vector<std::string> names = options.future_covariate_cols;
  names.insert(names.end(), options.past_covariate_cols.begin(), options.past_covariate_cols.end());
  return names;
}

}  // namespace ainode::udf
