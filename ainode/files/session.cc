#include "ainode/files/session.h"
#include <unistd.h>
#include <cstdlib>
#include "ainode/base/paths.h"
#include "ainode/files/notes.h"

namespace ainode {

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
  const std::vector<std::string> names = database.columns_of(cat("FROM ", results));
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

bool shows_on_terminal(const FileOptions& options) {
  return isatty(STDOUT_FILENO) != 0 && options.output != "-";
}

}  // namespace ainode
