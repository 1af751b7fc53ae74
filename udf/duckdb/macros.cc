#include "udf/duckdb/macros.h"

#include <algorithm>
#include <array>

#include "ainode/common/base/text.h"
#include "ainode/common/interface/interface.h"

namespace ainode::duck {
namespace {

struct Signature {
  std::string parameters;
  std::string values;
};

Signature signature_of(const interface::Function& function) {
  using enum interface::Argument::Type;
  Signature signature;
  for (const interface::Argument& argument : function.signature()) {
    const std::string name = sql_name(argument.name);
    // These may be dates, intervals or integers, and the node reads them as text.
    const bool is_cast =
        argument.type == kTime || argument.type == kInterval || argument.type == kSpan;
    signature.parameters += formatted(", {} := NULL", name);
    signature.values += formatted(", {}{}", name, is_cast ? "::VARCHAR" : "");
  }
  return signature;
}

std::string function_macro(const interface::Function& function, bool has_time_zones) {
  const auto [parameters, values] = signature_of(function);
  constexpr std::string_view kArrayAsTable =
      "WITH __ainode_values AS (SELECT generate_subscripts(__ainode_list, 1) AS t, "
      "unnest(__ainode_list) AS v FROM (SELECT \"values\"::DOUBLE[] AS __ainode_list)) ";
  const bool has_source = function.reads_a_table();
  return formatted(
      "CREATE MACRO ainode.main.{0}({1}{2}) AS TABLE {3}FROM "
      "query(__ainode_sql(now(), {4}, '{0}', {5}{6}))",
      function.name, has_source ? "source" : "\"values\"", parameters,
      has_source ? "" : kArrayAsTable, has_time_zones, has_source ? "source" : "NULL", values);
}

std::string listing_macro(std::string_view name) {
  return formatted("CREATE MACRO ainode.main.{}() AS TABLE FROM __ainode_listing('{}')", name,
                   name);
}

}  // namespace

std::vector<std::string> macro_definitions(bool has_time_zones) {
  std::vector<std::string> macros = {listing_macro("jobs"), listing_macro("pools"),
                                     listing_macro("models")};
  for (const interface::Function& function : interface::functions())
    macros.push_back(function_macro(function, has_time_zones));
  return macros;
}

}  // namespace ainode::duck
