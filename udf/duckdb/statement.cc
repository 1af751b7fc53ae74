#include "udf/duckdb/statement.h"

#include <algorithm>
#include <array>

#include "ainode/base/text.h"
#include "ainode/client/serialize.h"
#include "udf/duckdb/result_columns.h"
#include "udf/duckdb/source.h"

namespace ainode::duck {
namespace {

// The output columns of every function of the schema, and two names kept for later.
constexpr std::array<std::string_view, 33> kReservedNames = {
    "ts",      "step",           "forecast",      "mean",     "lower",  "upper",      "quantiles",
    "model",   "freq",           "status",        "message",  "cutoff", "actual",     "windows",
    "points",  "sum_abs_actual", "mae",           "rmse",     "mase",   "wape",       "wql",
    "bias",    "coverage",       "baseline_mase", "expected", "score",  "is_anomaly", "first_ts",
    "last_ts", "gaps",           "duplicates",    "target",   "window"};

std::string name(std::string_view text) { return quote(text, '"'); }
std::string literal(std::string_view text) { return quote(text, '\''); }

// With no alias a key keeps its own spelling, whatever case the argument had.
std::string output_key(const std::string& key, const std::vector<std::string>& keys) {
  if (std::ranges::count(kReservedNames, lower_case(key)) == 0) return name(key);
  std::string alias = key + "_key";
  while (std::ranges::count(keys, lower_case(alias), lower_case) > 0) alias += "_key";
  return cat(name(key), " AS ", name(alias));
}

std::string row_struct(const Arguments& arguments) {
  std::vector<std::string> fields = {"t := " + name(arguments.time_col),
                                     "v := " + name(arguments.value_col)};
  for (const std::string& column : covariate_cols(arguments.options)) {
    fields.push_back(cat("c", fields.size(), " := ", name(column)));
  }
  return cat("struct_pack(", join(fields), ")");
}

// A row for each series, which submits it: the keys, a time, and the series' index.
std::string submitting_query(const Arguments& arguments) {
  std::string keys;
  std::vector<std::string> key_texts;
  for (const std::string& key : arguments.id_cols) {
    keys += name(key) + ", ";
    key_texts.push_back(
        cat(literal(key + " = "), " || coalesce(", name(key), "::VARCHAR, 'NULL')"));
  }
  return cat("SELECT ", keys, "__ainode_sample, __ainode_submit((FROM __ainode_run), ",
             key_texts.empty() ? "''" : join(key_texts, " || ', ' || "),
             ", __ainode_rows) AS __ainode_index FROM (SELECT ", keys, "any_value(",
             name(arguments.time_col), ") AS __ainode_sample, list(", row_struct(arguments),
             ") AS __ainode_rows FROM ", from_clause(arguments.source), " GROUP BY ALL)");
}

}  // namespace

std::string macro_definition() {
  std::string parameters = "source";
  std::string fields = "source := source";
  for (const std::string_view argument : argument_names()) {
    parameters += cat(", ", name(argument), " := NULL");
    fields += cat(", ", name(argument), " := ", name(argument));
  }
  return cat("CREATE MACRO ainode.main.forecast(", parameters,
             ") AS TABLE FROM query(__ainode_sql(struct_pack(", fields, ")))");
}

std::string forecast_statement(const Arguments& arguments, int64_t site) {
  std::vector<std::string> columns;
  std::string order;
  for (const std::string& key : arguments.id_cols) {
    columns.push_back("__ainode_series." + output_key(key, arguments.id_cols));
    order += cat(columns.size(), ", ");
  }
  for (const ResultColumn& column : result_columns()) {
    const std::string stored = "__ainode_results." + name(column.name);
    columns.push_back(
        column.kind == ResultColumn::Kind::kTime
            ? cat("__ainode_time(", stored, ", __ainode_sample) AS ", name(column.name))
            : stored);
  }
  // The row of index -1 matches no result. It makes the scan run, and so the node judge the
  // arguments, when there are no series.
  return cat("WITH __ainode_run AS MATERIALIZED (SELECT __ainode_open(", site, "))\nSELECT ",
             join(columns), "\nFROM __ainode_results(", site, ", '",
             to_hex(serialize(arguments.options)), "', ", literal(arguments.time_col), ", ",
             literal(arguments.value_col), ")\nJOIN (", submitting_query(arguments),
             "\nUNION ALL BY NAME SELECT -1 AS __ainode_index FROM __ainode_run",
             ") AS __ainode_series USING (__ainode_index)\nORDER BY ", order,
             arguments.id_cols.size() + 1);
}

}  // namespace ainode::duck
