#include "udf/duckdb/statement.h"

#include <algorithm>
#include <array>

#include "ainode/base/text.h"
#include "ainode/client/serialize.h"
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

std::string blob(std::string_view bytes) { return cat("from_hex('", to_hex(bytes), "')"); }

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

std::string forecast_statement(const Arguments& arguments) {
  // All but the last end with a comma.
  std::string keys;
  std::string output_keys;
  std::string sort_keys;
  std::vector<std::string> key_texts;
  for (const std::string& key : arguments.id_cols) {
    keys += name(key) + ", ";
    output_keys += output_key(key, arguments.id_cols) + ", ";
    key_texts.push_back(
        cat(literal(key + " = "), " || coalesce(", name(key), "::VARCHAR, 'NULL')"));
    sort_keys += cat(key_texts.size(), ", ");
  }
  const std::string key_text = key_texts.empty() ? "''" : join(key_texts, " || ', ' || ");

  return cat(R"(WITH RECURSIVE
__ainode_call AS MATERIALIZED (
  SELECT __ainode_open()",
             blob(serialize(arguments.options)), ", ", literal(arguments.time_col), ", ",
             literal(arguments.value_col), R"() AS id),
__ainode_series AS MATERIALIZED (
  SELECT )",
             keys, "__ainode_sample, __ainode_submit((SELECT id FROM __ainode_call), ", key_text,
             R"(, __ainode_rows) AS __ainode_index
  FROM (SELECT )",
             keys, "any_value(", name(arguments.time_col), ") AS __ainode_sample, list(",
             row_struct(arguments), ") AS __ainode_rows FROM ", from_clause(arguments.source),
             R"( GROUP BY ALL)),
__ainode_polls(id, reply) AS (
  SELECT id, __ainode_poll(id, (SELECT count(__ainode_index) FROM __ainode_series)) FROM __ainode_call
  UNION ALL
  SELECT id, __ainode_poll(id, 0) FROM __ainode_polls WHERE NOT reply.done),
__ainode_steps(__ainode_index, __ainode_result, __ainode_step) AS (
  SELECT result.series, result.about, unnest(result.steps)
  FROM (SELECT unnest(reply.results) AS result FROM __ainode_polls WHERE __ainode_wait(id)))
SELECT )",
             output_keys, R"(__ainode_time(__ainode_step.ts, __ainode_sample) AS ts,
  __ainode_step.* EXCLUDE (ts), __ainode_result.*
FROM __ainode_series JOIN __ainode_steps USING (__ainode_index)
ORDER BY )",
             sort_keys, arguments.id_cols.size() + 1);
}

}  // namespace ainode::duck
