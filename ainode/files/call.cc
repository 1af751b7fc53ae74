#include "ainode/files/call.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "ainode/base/error.h"
#include "ainode/base/paths.h"
#include "ainode/files/notes.h"

namespace ainode {

Call::Call(const InputTable& input, const FileOptions& options) {
  for (const auto& [argument, text] : options.arguments) set(argument, text);
  set("time_col", input.time_col);
  set("value_col", input.value_col);
  set_list("id_cols", input.id_cols);
  set_list("future_covariate_cols", input.future_covariate_cols);
  set_list("past_covariate_cols", input.past_covariate_cols);
  set_list("quantiles", options.quantiles);
}

void Call::set_list(const std::string& argument, const std::vector<std::string>& texts) {
  if (texts.empty()) return;
  std::vector<std::string> items(texts.size());
  std::ranges::transform(texts, items.begin(), sql_text);
  arguments_[argument] = cat("[", join(items), "]");
}

void Call::unset(std::initializer_list<const char*> arguments) {
  for (const char* argument : arguments) arguments_.erase(argument);
}

std::string Call::sql(std::string_view function, std::string_view source) const {
  std::string text = cat("ainode.", function, "(", sql_text(source));
  for (const auto& [argument, value] : arguments_)
    text += cat(", ", sql_name(argument), " => ", value);
  return text + ")";
}

void prepare_session(const Database& database, const FileOptions& options) {
  if (isatty(STDERR_FILENO) != 0) setenv("AINODE_PROGRESS", "1", 0);
  database.execute("SET temp_directory = " +
                   sql_text(cat(environment("TMPDIR").value_or("/tmp"), "/ainode-", getpid())));
  const auto zone = options.argument("timezone");
  if (!zone) return;
  // Only how times are printed hangs on it, and DuckDB lacks some offsets that the node takes.
  const auto known =
      database.table("SELECT name FROM pg_timezone_names() WHERE name ILIKE " + sql_text(*zone));
  if (!known.empty()) database.execute("SET TimeZone = " + sql_text(known[0][0]));
}

void report_statuses(const Database& database, std::string_view results, const InputTable& input) {
  const std::vector<std::string> names = columns_of(database, cat("FROM ", results));
  std::string key = "concat_ws(', ', NULL";
  for (size_t i = 0; i < input.id_cols.size(); ++i)
    key += cat(", coalesce(", sql_name(names[i]), ", 'NULL')");
  for (const auto& row :
       database.table(cat("SELECT status, count(*), first(", key, ")), first(message) FROM ",
                          results, " WHERE message IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1"))) {
    const bool is_one = row[1] == "1";
    const std::string which =
        input.id_cols.empty() ? "the series" : cat("series '", shorten(row[2], 60), "'");
    const std::string what = row[0] == "ok" ? cat(is_one ? " has" : " have", " a note")
                                            : cat(is_one ? " is " : " are ", row[0]);
    note(cat(is_one ? which : row[1] + " series", what, is_one ? "" : ", such as " + which, ": ",
             row[3]));
  }
}

std::vector<std::string> columns_of(const Database& database, std::string_view table) {
  std::vector<std::string> names;
  for (std::vector<std::string>& row : database.table(cat("DESCRIBE ", table)))
    names.push_back(std::move(row[0]));
  return names;
}

}  // namespace ainode
