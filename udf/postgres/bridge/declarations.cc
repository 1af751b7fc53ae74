#include "udf/postgres/bridge/declarations.h"

#include <array>

#include "ainode/common/base/text.h"
#include "ainode/common/interface/interface.h"
#include "udf/common/result_columns.h"

namespace ainode::postgres {
namespace {

// Both are in the order of their enum. A time may be of any type, as the time column may.
constexpr std::array kArgumentTypes = {
    "text",   "text",    "anycompatible", "text",   "bigint", "ainode.steps_or_duration",
    "float8", "boolean", "float8[]",      "text[]", "text[]"};
constexpr std::array kColumnTypes = {"timestamptz", "integer", "bigint", "float8",
                                     "float8[]",    "boolean", "text"};

std::string declaration_of(const interface::Function& function) {
  const bool has_source = function.reads_a_table();
  std::string arguments = has_source ? "source text" : "\"values\" float8[]";
  for (const interface::Argument& argument : function.signature()) {
    arguments += formatted(", {} {} = NULL", sql_name(argument.name),
                           kArgumentTypes.at(static_cast<size_t>(argument.type)));
  }
  std::vector<std::string> columns;
  if (has_source) columns.emplace_back("['id', 'jsonb', 'The keys of the series']");
  for (const udf::ResultColumn& column : udf::columns_of_function(function.name)) {
    columns.push_back(formatted("['{}', '{}', {}]", column.name,
                                kColumnTypes.at(static_cast<size_t>(column.kind)),
                                sql_text(column.help)));
  }
  // A function with a source runs the caller's query, which may be unsafe in parallel.
  return formatted("('{}', {}, ARRAY[{}], '{}', {})", function.name, sql_text(arguments),
                   join(columns), has_source ? "" : "PARALLEL SAFE ROWS 24",
                   sql_text(function.help));
}

}  // namespace

std::string declarations_query() {
  std::vector<std::string> rows;
  for (const interface::Function& function : interface::functions())
    rows.push_back(declaration_of(function));
  return formatted(
      "SELECT * FROM (VALUES {}) AS declared(name, arguments, columns, traits, purpose)",
      join(rows));
}

}  // namespace ainode::postgres
