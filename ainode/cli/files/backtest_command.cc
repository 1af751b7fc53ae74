#include <algorithm>
#include <cmath>
#include <iostream>

#include "ainode/cli/files/chart_data.h"
#include "ainode/cli/files/commands.h"
#include "ainode/cli/files/model_runs.h"
#include "ainode/cli/files/notes.h"
#include "ainode/cli/files/session.h"
#include "ainode/common/base/error.h"

namespace ainode {
namespace {

// Adds the windows of the table `tested` to the table `windows`, which counts them from the end.
// Series may end at different times, so a window's cut-off is the latest of any. Totals
// are left out, or each value would count several times.
void score_windows(const Database& database, const InputTable& input, size_t run,
                   const std::string& name) {
  database.execute(formatted(
      R"({} SELECT {} AS run, "window" AS age, {} AS model, {} AS cutoff, count(error) AS points,
           favg(abs(error)) AS mae, favg(abs(error)) / nullif(favg(abs(actual)) FILTER (error IS NOT NULL), 0) AS wape,
           favg(error) AS bias, avg((actual BETWEEN lower AND upper)::INT) AS coverage
         FROM (SELECT cutoff, actual, lower, upper, forecast - actual AS error,
                 dense_rank() OVER (PARTITION BY {} ORDER BY cutoff DESC) AS "window"
               FROM tested WHERE cutoff IS NOT NULL AND {} = {})
         GROUP BY "window" HAVING points > 0)",
      run == 0 ? "CREATE TABLE windows AS" : "INSERT INTO windows", run, sql_text(name),
      input.is_zoned() ? "with_offset(max(cutoff))" : "max(cutoff)",
      series_of(database, input, "tested"), input.depth_in_hierarchy(), input.id_cols.size()));
}

void print_windows(const Database& database, size_t runs) {
  const int64_t most = std::max<int64_t>(kMostTableRows / static_cast<int64_t>(runs), 1);
  print_scores(database,
               formatted("SELECT * EXCLUDE (run, age) FROM windows WHERE age <= {} "
                         "ORDER BY age DESC, run",
                         most),
               3);
  const std::string all = database.table("SELECT max(age) FROM windows")[0][0];
  std::cout << (parse_integer(all) > most ? formatted("The last {} of {} windows; a", most, all)
                                          : "A")
            << " pipe or --output gets every step.\n";
}

// `charts` has those of each run. The runs of one series come together, to be compared.
std::vector<Chart> by_series(std::vector<std::vector<Chart>> charts) {
  std::vector<Chart> all;
  for (size_t series = 0; series < kMostPanels; ++series) {
    for (std::vector<Chart>& of_run : charts) {
      if (series < of_run.size()) all.push_back(std::move(of_run[series]));
    }
  }
  return all;
}

void show(const Database& database, const InputTable& input, const FileOptions& options,
          const OutputFile& plot, std::span<const std::string> names,
          std::span<const Chart> charts) {
  if (shows_on_terminal(options)) {
    print_windows(database, names.size());
    print_charts(charts);
  }
  if (!options.plot) return;
  plot.write_text(draw_svg(charts,
                           formatted("{}, backtest of {}", join(input.value_cols), join(names)),
                           band_name(options)));
  const std::string series = database.table(formatted(
      "SELECT count(*) FROM (SELECT 1 FROM result WHERE forecast IS NOT NULL GROUP BY {})",
      series_of(database, input, "result")))[0][0];
  if (const int64_t shown = std::ssize(charts) / std::ssize(names); parse_integer(series) > shown)
    note(formatted("the plot shows the first {} of {} series", shown, series));
}

}  // namespace

void backtest_file(const FileOptions& options) {
  const OutputFile output(options.output.value_or("-"), options.path);
  const OutputFile plot(options.plot.value_or("-"), options.path);
  const Database database;
  const InputTable input = begin_session(database, options);
  const std::vector<ModelRun> runs =
      plan_runs(database, input, options, "backtest", /*wants_baseline=*/false);
  const bool is_shown = options.plot || shows_on_terminal(options);
  const int most_series = std::max(
      (options.plot ? kMostPanels : kMostTerminalCharts) / static_cast<int>(runs.size()), 1);

  std::vector<std::string> names;
  std::vector<std::vector<Chart>> charts;
  for (const ModelRun& run : runs) {
    database.execute("CREATE OR REPLACE TABLE tested AS FROM " + run.call.sql("backtest"));
    const std::string name =
        database.table(formatted("SELECT {} FROM tested", run.name_in_sql()))[0][0];
    // The column `model` cannot tell the runs apart, since `auto` and fallbacks vary it.
    database.execute(
        formatted("{} SELECT *{} FROM tested",
                  names.empty() ? "CREATE TABLE result AS" : "INSERT INTO result",
                  runs.size() > 1 ? formatted(", {} AS candidate", sql_text(name)) : ""));
    if (!run.is_silent) report_statuses(database, "tested", input, run.prefix);
    if (is_shown) {
      score_windows(database, input, names.size(), name);
      charts.push_back(load_backtest_charts(database, input, run.call, "tested", most_series));
      for (Chart& chart : charts.back()) chart.title += runs.size() > 1 ? ": " + name : "";
    }
    names.push_back(name);
  }
  const bool has_forecast = database.table("SELECT count(forecast) FROM result")[0][0] != "0";
  if (has_forecast && is_shown)
    show(database, input, options, plot, names, by_series(std::move(charts)));
  write_result(database, input, options, output, has_forecast);
  if (!has_forecast) fail(ErrorCode::kBadSeries, "no window could be forecast");
}

}  // namespace ainode
