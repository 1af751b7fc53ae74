#include <algorithm>
#include <cmath>
#include <iostream>

#include "ainode/cli/charts/chart.h"
#include "ainode/cli/files/chart_data.h"
#include "ainode/cli/files/commands.h"
#include "ainode/cli/files/notes.h"
#include "ainode/cli/files/output_file.h"
#include "ainode/cli/files/session.h"
#include "ainode/common/base/error.h"
#include "ainode/common/base/table.h"

namespace ainode {
namespace {

// The first steps of the first series.
void print_table(const Database& database, const InputTable& input, const FileOptions& options) {
  std::vector<std::string> names = input.series_columns(database, "result");
  if (!input.grouping_sets.empty()) names.pop_back();
  const size_t keys = names.size();
  names.insert(names.end(), {"ts", "forecast", "lower", "upper"});
  // It is the column that adds up.
  if (!input.grouping_sets.empty()) names.emplace_back("mean");
  std::vector<std::string> selected(names.size());
  std::ranges::transform(names, selected.begin(), sql_name);
  for (size_t i = 0; i < input.id_cols.size(); ++i)
    selected[i] = formatted("if({}, '(all)', {})", input.is_summed(i), selected[i]);
  if (input.is_zoned()) selected[keys] = "with_offset(ts)";
  const std::vector<std::string> quantiles = options.list("quantiles");
  for (size_t i = 0; i < quantiles.size(); ++i) {
    names.push_back("q" + quantiles[i]);
    selected.push_back(formatted("quantiles[{}]", i + 1));
  }
  const auto counts =
      database.table("SELECT count(forecast), count(*) FILTER (step = 1) FROM result")[0];
  const int64_t total = parse_integer(counts[0]).value_or(0);
  const int64_t series =
      std::clamp<int64_t>(parse_integer(counts[1]).value_or(0), 1, kMostTerminalCharts);
  auto rows = database.table(
      formatted("SELECT {} FROM result WHERE step <= {} ORDER BY {}, rowid LIMIT {}",
                join(selected), total <= kMostTableRows ? total : kMostTableRows / series,
                input.depth_in_hierarchy(), kMostTableRows));
  const size_t first_number = keys + 1;
  const auto number_at = [](const auto& row, size_t i) { return parse_number(row[i]).value_or(0); };
  // Fine enough for the narrowest band, and the same down the column.
  double step = HUGE_VAL;
  for (const auto& row : rows) {
    const double band = number_at(row, first_number + 2) - number_at(row, first_number + 1);
    const double size = band > 0 ? band / 50 : std::abs(number_at(row, first_number)) / 1000;
    if (size > 0) step = std::min(step, size);
  }
  for (auto& row : rows) {
    for (size_t i = 0; i < keys; ++i) row[i] = shorten(row[i], 40);
    for (size_t i = first_number; i < row.size(); ++i) {
      if (!row[i].empty()) row[i] = format_to_step(number_at(row, i), step);
    }
  }
  const int64_t shown = std::ssize(rows);
  rows.insert(rows.begin(), names);
  std::cout << format_table(rows, first_number);
  if (shown < total)
    std::cout << shown << " of " << total << " rows; a pipe or --output gets all.\n";
}

void write_plot(const OutputFile& file, const Database& database, const InputTable& input,
                const FileOptions& options, const Call& call, std::span<const Chart> charts) {
  const auto about = database.table(
      formatted("SELECT count(*), {} FROM result WHERE step = 1", call.model_in_sql()))[0];
  file.write_text(
      draw_svg(charts,
               formatted("{}, {} by {}", join(input.value_cols),
                         call.has("cumulative") ? "total to come" : "forecast", about[1]),
               band_name(options)));
  if (parse_integer(about[0]) > std::ssize(charts)) {
    note(formatted("the plot shows the first {} of {} series", charts.size(), about[0]));
  }
}

}  // namespace

void forecast_file(const FileOptions& options) {
  const bool is_terminal = shows_on_terminal(options);
  const OutputFile output(options.output.value_or("-"), options.path);
  const OutputFile plot(options.plot.value_or("-"), options.path);
  const Database database;
  const InputTable input = begin_session(database, options);
  Call call(input, options);
  call.read_plus_as_average(options);
  database.execute("CREATE TABLE result AS FROM " + call.sql("forecast"));

  const bool has_forecast = database.table("SELECT count(forecast) FROM result")[0][0] != "0";
  if (has_forecast && (is_terminal || options.plot)) {
    const std::vector<Chart> charts =
        load_charts(database, input, call, options.plot ? kMostPanels : kMostTerminalCharts);
    if (is_terminal) {
      print_table(database, input, options);
      print_charts(charts);
    }
    if (options.plot) write_plot(plot, database, input, options, call, charts);
  }
  write_result(database, input, options, output, has_forecast);
  report_statuses(database, "(FROM result WHERE coalesce(step, 1) = 1)", input);
  if (!has_forecast) fail(ErrorCode::kBadSeries, "no series could be forecast");
}

}  // namespace ainode
