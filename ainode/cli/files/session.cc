#include "ainode/cli/files/session.h"

#include <unistd.h>

#include <cstdlib>

#include "ainode/cli/files/notes.h"
#include "ainode/common/os/paths.h"

namespace ainode {

void prepare_session(const Database& database) {
  if (isatty(STDERR_FILENO) != 0) setenv("AINODE_PROGRESS", "1", 0);
  database.execute(
      "SET temp_directory = " +
      sql_text(formatted("{}/ainode-{}", environment("TMPDIR").value_or("/tmp"), getpid())));
}

void report_statuses(const Database& database, std::string_view results, const InputTable& input,
                     std::string_view prefix) {
  const std::vector<std::string> names = input.series_columns(database, results);
  std::string key = "concat_ws(', ', NULL";
  for (const std::string& name : names) key += formatted(", coalesce({}, 'NULL')", sql_name(name));
  // Notes are of one kind if they differ only in their numbers, times and quoted names.
  const std::string query = formatted(
      R"(SELECT status, count(DISTINCT key), first(key), first(note)
         FROM (SELECT status, {}) AS key,
                 unnest(if(status = 'ok', string_split(message, '; '), [message])) AS note
               FROM {} WHERE message IS NOT NULL)
         GROUP BY status, if(status = 'ok', regexp_replace(note, '\x27.*\x27|[-+0-9:., ]', '', 'g'), '')
         ORDER BY 2 DESC, 1, 4)",
      key, results);
  for (const auto& row : database.table(query)) {
    const std::string example =
        names.empty() ? "the series" : formatted("series '{}'", shorten(row[2], 60));
    const bool is_ok = row[0] == "ok";
    note(row[1] == "1" ? formatted("{}{} {}: {}", prefix, example,
                                   is_ok ? "has a note" : "is " + row[0], row[3])
                       : formatted("{}{} series {}, such as {}: {}", prefix, row[1],
                                   is_ok ? "have a note" : "are " + row[0], example, row[3]));
  }
}

bool shows_on_terminal(const FileOptions& options) {
  return isatty(STDOUT_FILENO) != 0 && options.output != "-";
}

}  // namespace ainode
