#include "udf/duckdb/source.h"

#include <algorithm>
#include <array>

#include "ainode/common/base/text.h"

namespace ainode::duck {
namespace {

// `text` is trimmed and in lower case in all of these.

std::string_view first_word(std::string_view text) {
  return text.substr(0, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_."));
}

bool is_plain_name(std::string_view text) {
  return !text.empty() && first_word(text) == text && text.find('.') == std::string_view::npos;
}

bool has_file_ending(std::string_view text) {
  constexpr std::array<std::string_view, 9> kEndings = {
      ".csv", ".tsv", ".parquet", ".json", ".jsonl", ".ndjson", ".xlsx", ".gz", ".zst"};
  return std::ranges::any_of(kEndings, [&](std::string_view end) { return text.ends_with(end); });
}

bool is_query(std::string_view text) {
  constexpr std::array<std::string_view, 7> kOpeners = {"select", "with",  "from",   "values",
                                                        "table",  "pivot", "unpivot"};
  // A glob may start with "/*" too.
  const bool is_comment =
      text.starts_with("/*") && text.find_first_of(" \n") != std::string_view::npos;
  if (text.starts_with("--") || is_comment || text.starts_with('(')) return true;
  const std::string_view word = first_word(text);
  // A table may be called `values`, and a file `table 1.csv`.
  const bool goes_on = text.find_first_of(" \t\r\n(*\"'", word.size()) == word.size();
  return goes_on && std::ranges::count(kOpeners, word) > 0 &&
         (!has_file_ending(text) || text.find("from ") != std::string_view::npos);
}

bool is_function_call(std::string_view text) {
  return trim(text.substr(first_word(text).size())).starts_with('(') && text.ends_with(')');
}

bool is_file(std::string_view text) {
  return !text.ends_with('"') &&
         (has_file_ending(text) || text.find_first_of("/*") != std::string_view::npos);
}

}  // namespace

std::string from_clause(std::string_view source) {
  source = trim(source);
  const std::string lowered = lower_case(source);
  if (is_query(lowered)) return formatted("query({})", sql_text(source));
  if (is_function_call(lowered))
    return formatted("query({})", sql_text(formatted("FROM {}", source)));
  if (is_file(lowered)) return sql_text(source);
  // query_table would have DuckDB parse one more statement.
  if (is_plain_name(lowered)) return sql_name(source);
  return formatted("query_table({})", sql_text(source));
}

}  // namespace ainode::duck
