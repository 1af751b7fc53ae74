#include "udf/duckdb/macros.h"

#include <algorithm>
#include <array>

#include "ainode/common/base/text.h"
#include "udf/common/arguments.h"

namespace ainode::duck {
namespace {

struct Signature {
  std::string parameters;
  std::string fields;
};

Signature signature_of(const std::vector<std::string_view>& names) {
  // These may be dates, intervals or integers, and the node reads them as text.
  constexpr std::array<std::string_view, 4> kAsText = {"as_of", "until", "since", "freq"};
  Signature signature;
  for (const std::string_view argument : names) {
    const std::string name = sql_name(argument);
    signature.parameters += formatted(", {} := NULL", name);
    signature.fields += formatted(", {} := {}{}", name, name,
                                  std::ranges::count(kAsText, argument) > 0 ? "::VARCHAR" : "");
  }
  return signature;
}

// Every one takes every argument, so that a misplaced one is refused by its name.
std::string table_macro(std::string_view function) {
  const auto [parameters, fields] = signature_of(udf::argument_names());
  return formatted(
      "CREATE MACRO ainode.main.{}(source{}) AS TABLE FROM query(__ainode_sql(struct_pack(function "
      ":= '{}', source := source{})))",
      function, parameters, function, fields);
}

std::string values_macro() {
  const auto [parameters, fields] =
      signature_of({"horizon", "model", "level", "quantiles", "fill", "context", "min_value",
                    "max_value", "on_error", "timeout", "options", "raw"});
  return formatted(
      "CREATE MACRO ainode.main.{}(\"values\"{}) AS TABLE WITH __ainode_values AS (SELECT "
      "generate_subscripts(__ainode_list, 1) AS t, unnest(__ainode_list) AS v FROM (SELECT "
      "\"values\"::DOUBLE[] AS __ainode_list)) FROM query(__ainode_sql(struct_pack(function := "
      "'{}'{})))",
      udf::kValuesFunction, parameters, udf::kValuesFunction, fields);
}

std::string listing_macro(std::string_view name) {
  return formatted("CREATE MACRO ainode.main.{}() AS TABLE FROM __ainode_listing('{}')", name,
                   name);
}

}  // namespace

std::vector<std::string> macro_definitions() {
  return {table_macro("forecast"),         table_macro("backtest"), table_macro("evaluate"),
          table_macro("detect_anomalies"), table_macro("inspect"),  values_macro(),
          listing_macro("jobs"),           listing_macro("pools"),  listing_macro("models")};
}

}  // namespace ainode::duck
