#include <algorithm>
#include <iostream>

#include "ainode/cli/files/call.h"
#include "ainode/cli/files/commands.h"
#include "ainode/cli/files/events_table.h"
#include "ainode/cli/files/notes.h"
#include "ainode/cli/files/output_file.h"
#include "ainode/cli/files/session.h"
#include "ainode/common/base/error.h"

namespace ainode {
namespace {

// A row for each series and kind of message. The messages of anomalies are in the result, and the
// first points of a series are always too_short, which is news only if all its points are.
std::string rows_to_report(const Database& database, const InputTable& input) {
  return formatted(
      R"((FROM result QUALIFY is_anomaly IS NOT TRUE AND
           (status <> 'too_short' OR count(score) OVER (PARTITION BY {}) = 0)))",
      series_of(database, input, "result"));
}

// Its restarts would be the only anomalies, and a change of its rate none.
void suggest_counter(const Database& database, const InputTable& input) {
  const std::string count = database.table(formatted(
      R"(SELECT count(*) FROM (
           SELECT 1 FROM (SELECT *, actual - lag(actual) OVER (PARTITION BY {0} ORDER BY ts) AS step FROM result)
           GROUP BY {0} HAVING count_if(step > 0) > 50 * greatest(count_if(step < 0), 1)))",
      series_of(database, input, "result")))[0][0];
  if (count != "0")
    note(count + " of the series hardly ever fall; to judge how fast they rise, add --counter");
}

void show(const Database& database, const InputTable& input, const FileOptions& options,
          const OutputFile& plot) {
  const EventsTable events(database, input);
  const std::string summary = events.summary();
  const bool is_terminal = shows_on_terminal(options);
  const std::vector<Chart> charts =
      is_terminal || options.plot
          ? events.load_charts(options.plot ? kMostPanels : kMostTerminalCharts)
          : std::vector<Chart>();
  if (is_terminal) {
    std::cout << events.format_latest(kMostTableRows);
    print_charts(charts);
  }
  if (options.plot)
    plot.write_text(
        draw_svg(charts, formatted("{}: {}", join(input.value_cols), summary), "normal range"));
  note(summary + (is_terminal && !options.output ? "; a pipe or --output gets every point" : ""));
}

}  // namespace

void find_anomalies_in_file(const FileOptions& options) {
  const OutputFile output(options.output.value_or("-"), options.path);
  const OutputFile plot(options.plot.value_or("-"), options.path);
  const Database database;
  const InputTable input = begin_session(database, options);
  Call call(input, options);
  call.read_plus_as_average(options);
  if (!options.argument("last_n") && !options.argument("since") && !options.argument("level"))
    call.set("last_n", std::to_string(INT32_MAX));
  database.execute("CREATE TABLE result AS FROM " + call.sql("detect_anomalies"));

  const bool has_verdict = database.table("SELECT count(score) FROM result")[0][0] != "0";
  if (has_verdict) show(database, input, options, plot);
  write_result(database, input, options, output, has_verdict);
  if (!options.argument("counter")) suggest_counter(database, input);
  report_statuses(database, rows_to_report(database, input), input);
  if (!has_verdict) fail(ErrorCode::kBadSeries, "no point could be judged");
}

}  // namespace ainode
