#include "ainode/cli/files/session.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iostream>

#include "ainode/cli/files/notes.h"
#include "ainode/common/os/paths.h"

namespace ainode {

InputTable begin_session(const Database& database, const FileOptions& options) {
  if (isatty(STDERR_FILENO) != 0) setenv("AINODE_PROGRESS", "1", 0);
  database.execute(
      "SET temp_directory = " +
      sql_text(formatted("{}/ainode-{}", environment("TMPDIR").value_or("/tmp"), getpid())));
  return load_input(database, options);
}

void report_statuses(const Database& database, std::string_view results, const InputTable& input,
                     std::string_view prefix) {
  const std::vector<std::string> names = input.series_columns(database, results);
  std::string key = "concat_ws(', ', NULL";
  for (size_t i = 0; i < input.id_cols.size(); ++i)
    key += formatted(", if({}, '(all)', coalesce({}, 'NULL'))", input.is_summed(i),
                     sql_name(names[i]));
  if (input.has_targets) key += ", target";
  // Notes are of one kind if they differ only in their numbers, times, quoted names and
  // examples in brackets.
  const std::string query = formatted(
      R"(SELECT status, count(DISTINCT key), first(key), first(note)
         FROM (SELECT status, {}) AS key,
                 unnest(if(status = 'ok', string_split(message, '; '), [message])) AS note
               FROM {} WHERE message IS NOT NULL)
         GROUP BY status, if(status = 'ok', regexp_replace(note, '\x27.*\x27|\(.*\)|[-+0-9:., ]', '', 'g'), '')
         ORDER BY status = 'ok', 2 DESC, 1, 4)",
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

std::string series_of(const Database& database, const InputTable& input, std::string_view results) {
  std::string series = "1 = 1";
  for (const std::string& name : input.series_columns(database, results))
    series += ", " + sql_name(name);
  return series;
}

std::string band_name(const FileOptions& options) {
  const double level = parse_number(options.argument("level").value_or("0.8")).value_or(0);
  return formatted("{}% band", std::round(level * 1e4) / 100);
}

void print_charts(std::span<const Chart> charts) {
  winsize size{};
  const bool is_known = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  const int columns = is_known ? std::min<int>(size.ws_col, 120) : 80;
  for (const Chart& chart : charts.first(std::min<size_t>(charts.size(), kMostTerminalCharts)))
    std::cout << '\n' << draw_for_terminal(chart, columns, !environment("NO_COLOR"));
  std::cout.flush();
}

void write_result(const Database& database, const InputTable& input, const FileOptions& options,
                  const OutputFile& output, bool has_numbers) {
  if ((!options.output && shows_on_terminal(options)) || (!has_numbers && output.is_file())) return;
  std::vector<std::string> zoned;
  for (const auto& column : database.table("DESCRIBE result")) {
    if (column[1] == "TIMESTAMP WITH TIME ZONE" && input.is_zoned() && !output.is_parquet())
      zoned.push_back(formatted("with_offset({0}) AS {0}", sql_name(column[0])));
  }
  database.execute(formatted("CREATE VIEW written AS SELECT * {} FROM result",
                             zoned.empty() ? "" : "REPLACE (" + join(zoned) + ")"));
  output.write_table(database, "written", options.guards_formulas);
}

}  // namespace ainode
