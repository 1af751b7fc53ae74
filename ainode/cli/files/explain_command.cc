#include <iostream>

#include "ainode/cli/files/chart_data.h"
#include "ainode/cli/files/commands.h"
#include "ainode/cli/files/model_runs.h"
#include "ainode/cli/files/notes.h"
#include "ainode/cli/files/session.h"
#include "ainode/common/base/error.h"

namespace ainode {
namespace {

// A row for each series and covariate, over the whole horizon.
void print_effects(const Database& database, const InputTable& input, const FileOptions& options) {
  const std::vector<std::string> keys = input.series_columns(database, "result");
  std::string query = "SELECT ";
  for (const std::string& key : keys) query += formatted("left({0}, 40) AS {0}, ", sql_name(key));
  query += input.result_column("covariate");
  for (const std::string& column :
       {input.result_column("effect"), input.result_column("baseline"), std::string("forecast")}) {
    // Running totals are added up already.
    query += options.argument("cumulative") ? formatted(", arg_max({0}, step) AS {0}", column)
                                            : formatted(", sum({0}) AS {0}", column);
  }
  print_scores(database,
               formatted("{} FROM result WHERE forecast IS NOT NULL GROUP BY {}, {} ORDER BY "
                         "min(rowid) LIMIT {}",
                         query, series_of(database, input, "result"),
                         input.result_column("covariate"), kMostTableRows),
               keys.size() + 1);
  std::cout << (options.argument("cumulative")
                    ? "These are totals over the horizon."
                    : "These are sums of medians; for slow sellers, add --cumulative.")
            << " A pipe or --output gets every step.\n";
}

}  // namespace

void explain_file(const FileOptions& options) {
  const OutputFile output(options.output.value_or("-"), options.path);
  const OutputFile plot(options.plot.value_or("-"), options.path);
  const Database database;
  const InputTable input = begin_session(database, options);
  Call call(input, options);
  call.read_plus_as_average(options);
  database.execute("CREATE TABLE result AS FROM " + call.sql("explain"));

  const int64_t panels =
      parse_integer(database.table("SELECT count(*) FROM result WHERE step = 1")[0][0]).value_or(0);
  const bool is_terminal = shows_on_terminal(options);
  if (panels > 0 && (is_terminal || options.plot)) {
    const std::vector<Chart> charts =
        load_effect_charts(database, input, call, options.plot ? kMostPanels : kMostTerminalCharts);
    if (is_terminal) {
      print_effects(database, input, options);
      print_charts(charts);
    }
    if (options.plot) {
      plot.write_text(
          draw_svg(charts, formatted("{}, and what moves it", join(input.value_cols)), "effect"));
      if (panels > std::ssize(charts))
        note(formatted("the plot shows the largest {} of {} effects", charts.size(), panels));
    }
  }
  write_result(database, input, options, output, panels > 0);
  report_statuses(database, "(FROM result WHERE coalesce(step, 1) = 1)", input);
  if (panels == 0) fail(ErrorCode::kBadSeries, "no series could be forecast");
}

}  // namespace ainode
