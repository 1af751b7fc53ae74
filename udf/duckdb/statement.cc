#include "udf/duckdb/statement.h"

#include <algorithm>

#include "ainode/base/text.h"
#include "ainode/net/serialize.h"
#include "udf/common/result_columns.h"
#include "udf/duckdb/source.h"

namespace ainode::duck {
namespace {

using udf::ResultColumn;

std::string pattern_of(std::string_view column) {
  std::string pattern = "(?i)^";
  for (const char character : column) {
    if (std::string_view(R"(\.^$|?*+()[]{})").find(character) != std::string_view::npos)
      pattern += '\\';
    pattern += character;
  }
  return pattern + "$";
}

// The source's columns that the call names. They are matched as patterns, since a plain name that
// the source lacks would bind to a column of an enclosing query.
std::string source_query(const Arguments& arguments) {
  std::vector<std::string> columns = udf::covariate_cols(arguments.options);
  columns.insert(columns.end(), arguments.id_cols.begin(), arguments.id_cols.end());
  columns.insert(columns.end(), {arguments.time_col, arguments.value_col});
  std::vector<std::string> selected(columns.size());
  for (size_t i = 0; i < columns.size(); ++i)
    selected[i] = cat("COLUMNS(", sql_text(pattern_of(columns[i])), ")");
  return cat("(SELECT ", join(selected), " FROM ", from_clause(arguments.source),
             ") AS __ainode_source");
}

std::string of_source(std::string_view column) { return "__ainode_source." + sql_name(column); }

// With no alias a key keeps its own spelling, whatever case the argument had.
std::string output_key(const std::string& key, const std::vector<std::string>& keys) {
  const std::string name = udf::output_name_of_key(key, keys);
  return name == key ? sql_name(key) : cat(sql_name(key), " AS ", sql_name(name));
}

std::string row_struct(const Arguments& arguments) {
  std::vector<std::string> fields = {"t := " + of_source(arguments.time_col),
                                     "v := " + of_source(arguments.value_col)};
  for (const std::string& column : udf::covariate_cols(arguments.options)) {
    fields.push_back(cat("c", fields.size(), " := ", of_source(column)));
  }
  return cat("struct_pack(", join(fields), ")");
}

// A row for each series: the keys, a time, the rows, and the number of the call's site.
std::string grouping_query(const Arguments& arguments) {
  std::vector<std::string> keys;
  keys.reserve(arguments.id_cols.size());
  for (const std::string& key : arguments.id_cols) keys.push_back(of_source(key));
  const std::string grouped = cat(
      "SELECT ", join(keys), keys.empty() ? "" : ", ", "any_value(", of_source(arguments.time_col),
      ") AS __ainode_sample, list(", row_struct(arguments), ") AS __ainode_rows FROM ",
      source_query(arguments), keys.empty() ? "" : " GROUP BY ", join(keys));
  // DuckDB moves a filter on the result's keys down to the source, which saves forecasts. It cannot
  // pass a window over all rows, so the end of the input is still that of every series.
  const std::string_view site =
      udf::needs_latest_times(arguments.options)
          ? "max(__ainode_note_times((FROM __ainode_run), __ainode_rows)) OVER ()"
          : "(FROM __ainode_run)";
  return cat("SELECT *, ", site, " AS __ainode_site FROM (", grouped, ")");
}

// A row for each series, which submits it: the keys, a time, and the series' index.
std::string submitting_query(const Arguments& arguments) {
  std::string keys;
  std::vector<std::string> key_texts;
  for (const std::string& key : arguments.id_cols) {
    keys += sql_name(key) + ", ";
    key_texts.push_back(
        cat(sql_text(key + " = "), " || coalesce(", sql_name(key), "::VARCHAR, 'NULL')"));
  }
  return cat("SELECT ", keys, "__ainode_sample, __ainode_submit(__ainode_site, ",
             key_texts.empty() ? "''" : join(key_texts, " || ', ' || "),
             ", __ainode_rows) AS __ainode_index FROM (", grouping_query(arguments), ")");
}

// Only the names of its columns matter.
std::string stand_in(const Arguments& arguments) {
  std::vector<std::string> names;
  std::vector<std::string> columns;
  for (const std::string& key : arguments.id_cols) {
    names.push_back("NULL AS " + sql_name(key));
    columns.push_back(output_key(key, arguments.id_cols));
  }
  for (const ResultColumn& column : udf::columns_of_function(arguments.function)) {
    columns.push_back("NULL AS " + sql_name(udf::output_name_of_column(column, arguments.id_cols)));
  }
  return cat("SELECT ", join(columns),
             names.empty() ? "" : cat(" FROM (SELECT ", join(names), ")"));
}

}  // namespace

std::string make_statement(const Arguments& arguments, int64_t site) {
  if (arguments.has_placeholders) return stand_in(arguments);
  std::vector<std::string> columns;
  std::vector<std::string> order;
  for (const std::string& key : arguments.id_cols) {
    columns.push_back("__ainode_series." + output_key(key, arguments.id_cols));
    order.push_back(cat(columns.size()));
  }
  order.emplace_back("__ainode_row");
  for (const ResultColumn& column : udf::columns_of_function(arguments.function)) {
    const std::string stored = "__ainode_results." + sql_name(column.name);
    const bool is_time = column.kind == ResultColumn::Kind::kTime;
    columns.push_back(cat(is_time ? cat("__ainode_time(", stored, ", __ainode_sample)") : stored,
                          " AS ", sql_name(udf::output_name_of_column(column, arguments.id_cols))));
  }
  // current_setting would fail in a DuckDB that has no time zones.
  constexpr std::string_view kZone =
      "(SELECT s.value FROM duckdb_settings() s WHERE s.name = 'TimeZone')";
  // The row of index -1 matches no result. It makes the scan run, and so the node judge the
  // arguments, when there are no series.
  return cat("WITH __ainode_run AS MATERIALIZED (SELECT __ainode_open(", site, ", ", kZone,
             ")),\n__ainode_series AS (", submitting_query(arguments),
             "\nUNION ALL BY NAME SELECT -1 AS __ainode_index FROM __ainode_run)\nSELECT ",
             join(columns), "\nFROM __ainode_results(", site, ", '",
             to_hex(serialize(arguments.options)), "', ", sql_text(arguments.time_col), ", ",
             sql_text(arguments.value_col),
             ")\nJOIN __ainode_series USING (__ainode_index)\nORDER BY ", join(order));
}

}  // namespace ainode::duck
