#include "ainode/cli/files/chart_data.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "ainode/cli/files/session.h"
#include "ainode/common/base/latest_times.h"
#include "ainode/forecasting/calendar/spacing.h"

namespace ainode {
namespace {

using Point = Chart::Point;

// `row` has the series' number, then the fields of a point.
Point read_point(const std::vector<std::string>& row) {
  const double value = parse_number(row[2]).value_or(0);
  return {parse_integer(row[1]).value_or(0), value, parse_number(row[3]).value_or(value),
          parse_number(row[4]).value_or(value)};
}

// "a.x IS NOT DISTINCT FROM shown.y"
std::string is_same(const std::string& name, const std::string& shown_name) {
  return formatted("a.{} IS NOT DISTINCT FROM shown.{}", sql_name(name), sql_name(shown_name));
}

// The first few series that have a forecast in a table of results, with any totals first. They are
// in the table `shown`.
class ShownSeries {
 public:
  // With a `further_key`, a series has a chart for each value of that column.
  ShownSeries(const Database& database, const InputTable& input, std::string_view table, int most,
              const std::string& further_key = "")
      : database_(database),
        input_(input),
        table_(table),
        keys_(input.series_columns(database, table)) {
    std::string title = "concat_ws(', ', NULL";
    for (size_t i = 0; i < input.id_cols.size(); ++i) {
      title += formatted(", if({}, {}, {} || coalesce({}, 'NULL'))", input.is_summed(i),
                         sql_text("every " + input.id_cols[i]), sql_text(input.id_cols[i] + " = "),
                         sql_name(keys_[i]));
    }
    if (input.has_targets) title += ", 'target = ' || target";
    if (keys_.empty()) title += ", " + sql_text(input.value_cols[0]);
    if (!further_key.empty()) title += ", 'effect of ' || " + keys_.emplace_back(further_key);
    title += ", if(status, 'forecast without some series', NULL)";
    std::string key_list;
    for (const std::string& key : keys_) key_list += sql_name(key) + ", ";
    // The title, the rank, the first row, the last step and whether it is partial borrow the names
    // of result columns, which no key can have.
    database.execute(formatted(
        R"(CREATE OR REPLACE TABLE shown AS
           SELECT *, {}) AS message, row_number() OVER (ORDER BY {}, points) - 1 AS score
           FROM (SELECT {}min(rowid) AS points, max(step) AS step, bool_or(status = 'partial') AS status FROM {}
                 WHERE forecast IS NOT NULL GROUP BY ALL HAVING count(*) > 0)
           ORDER BY score LIMIT {})",
        title, input.depth_in_hierarchy(), key_list, table, most));
    for (const auto& row : database.table("SELECT message, step FROM shown ORDER BY score")) {
      titles_.push_back(row[0]);
      horizon_ = std::max(horizon_, parse_integer(row[1]).value_or(0));
    }
  }

  int64_t horizon() const { return horizon_; }
  // The rows of the results that are about these series, for a FROM clause.
  std::string results() const {
    std::string rows = table_ + " AS a JOIN shown ON true";
    for (const std::string& key : keys_) rows += " AND " + is_same(key, key);
    return rows;
  }

  // With the last `steps` of each history. `window` is SQL that tells a series' forecasts apart.
  std::vector<Chart> charts(Call call, int64_t steps, std::string_view window) const {
    std::vector<Chart> charts;
    charts.reserve(titles_.size());
    for (const std::string& title : titles_) charts.push_back({title, input_.time_type});
    if (charts.empty()) return charts;
    add_runs("forecast, lower, upper", window, &Chart::forecasts, charts);
    // A running total has no history but that of a backtest's own window.
    if (!call.has("cumulative")) {
      add_histories(std::move(call), steps, charts);
    } else if (window == "cutoff") {
      add_runs("actual, NULL, NULL", window, &Chart::history, charts);
    }
    return charts;
  }

 private:
  // A run of points for each window of the results.
  void add_runs(std::string_view fields, std::string_view window,
                std::vector<std::vector<Point>> Chart::* line, std::vector<Chart>& charts) const {
    std::string last_window;
    for (const auto& row :
         database_.table(formatted("SELECT shown.score, {}, {}, {} FROM {} ORDER BY 1, 6, ts",
                                   chart_time(input_, "ts"), fields, window, results()))) {
      if (row[2].empty()) continue;
      auto& runs = charts.at(parse_integer(row[0]).value_or(0)).*line;
      if (std::exchange(last_window, row.back()) != row.back() || runs.empty()) runs.emplace_back();
      runs.back().push_back(read_point(row));
    }
  }

  void add_histories(Call call, int64_t steps, std::vector<Chart>& charts) const {
    std::vector<std::vector<Point>> histories(charts.size());
    for (const auto& row : database_.table(formatted(
             R"(SELECT shown.score, {}, sum(actual), NULL, NULL FROM {} AS a {}{}
                WHERE actual IS NOT NULL GROUP BY shown.score, ts
                QUALIFY row_number() OVER (PARTITION BY shown.score ORDER BY ts DESC) <= {}
                ORDER BY shown.score, ts)",
             chart_time(input_, "ts"), history_source(std::move(call), steps), join_shown(keys_),
             input_.has_targets ? " AND a.target = shown.target" : "", steps)))
      histories.at(parse_integer(row[0]).value_or(0)).push_back(read_point(row));
    for (size_t i = 0; i < charts.size(); ++i) charts[i].history = split_at_gaps(histories[i]);
  }

  // Joins rows whose keys have these names to each shown series or total that they are a part of.
  std::string join_shown(std::span<const std::string> names) const {
    std::string sql = "JOIN shown ON true";
    for (size_t i = 0; i < input_.id_cols.size(); ++i)
      sql +=
          formatted(" AND ({} OR {})", input_.is_summed(i, "shown."), is_same(names[i], keys_[i]));
    return sql;
  }

  // The history as the node reads it: in slots, summed and filled.
  std::string history_source(Call call, int64_t steps) const {
    call.unset({"horizon", "until", "quantiles", "on_error", "options", "future_covariate_cols",
                "past_covariate_cols", "group_cols", "calibrate", "windows", "stride", "gap",
                "cumulative", "grouping_sets", "reconcile"});
    if (input_.has_targets) {
      std::vector<std::string> targets;
      for (const auto& row : database_.table("SELECT DISTINCT target FROM shown"))
        targets.push_back(row[0]);
      call.set_list("value_cols", targets);
    }
    call.set("model", "naive");
    call.set("context", "3");
    call.set("level", "0.8");
    call.set("last_n", std::to_string(steps));
    // With the latest rows of the other series, since those say where summed series end.
    const std::string to_shown = " " + join_shown(input_.id_cols);
    const std::string time_col = "a." + sql_name(input_.time_col);
    return call.sql(
        "detect_anomalies",
        formatted(
            R"(SELECT a.* FROM input AS a SEMI{} UNION ALL (
             SELECT DISTINCT ON ({}) a.* FROM input AS a ANTI{}
             WHERE coalesce({}) IS NOT NULL ORDER BY {} DESC LIMIT {}))",
            to_shown, time_col, to_shown, join(input_.value_cols | std::views::transform(sql_name)),
            time_col, LatestTimes::kMost));
  }

  const Database& database_;
  const InputTable& input_;
  const std::string table_;
  std::vector<std::string> keys_;
  std::vector<std::string> titles_;
  int64_t horizon_ = 0;
};

int64_t steps_shown_before(int64_t horizon) { return std::clamp<int64_t>(3 * horizon, 60, 600); }

}  // namespace

std::vector<std::vector<Point>> split_at_gaps(const std::vector<Point>& points,
                                              int64_t least_step) {
  if (points.empty()) return {};
  if (points.size() == 1) return {points};
  std::vector<int64_t> times(points.size());
  std::ranges::transform(points, times.begin(), &Point::time);
  const int64_t step = std::max(percentile_of(distances_of(times), 0.5), least_step);
  std::vector<std::vector<Point>> runs = {{points.front()}};
  for (const Point& point : std::span(points).subspan(1)) {
    if ((point.time - runs.back().back().time) / 4 >= step) runs.emplace_back();
    runs.back().push_back(point);
  }
  return runs;
}

std::string chart_time(const InputTable& input, std::string_view column) {
  if (input.time_type == TimeType::kInteger) return std::string(column);
  return input.is_zoned() ? formatted("epoch_us(wall_clock({}))", column)
                          : formatted("epoch_us({}::TIMESTAMP)", column);
}

std::vector<Chart> load_charts(const Database& database, const InputTable& input, Call call,
                               int most) {
  const ShownSeries shown(database, input, "result", most);
  return shown.charts(std::move(call), steps_shown_before(shown.horizon()), "0");
}

std::vector<Chart> load_effect_charts(const Database& database, const InputTable& input, Call call,
                                      int most) {
  database.execute(formatted(
      R"(CREATE TABLE effects AS
         SELECT *, least(forecast, forecast - {0}) AS lower, greatest(forecast, forecast - {0}) AS upper
         FROM result ORDER BY sum(abs({0})) OVER (PARTITION BY {1}, {2}) DESC, rowid)",
      input.result_column("effect"), series_of(database, input, "result"),
      input.result_column("covariate")));
  const ShownSeries shown(database, input, "effects", most, input.result_column("covariate"));
  return shown.charts(std::move(call), steps_shown_before(shown.horizon()), "0");
}

std::vector<Chart> load_backtest_charts(const Database& database, const InputTable& input,
                                        Call call, std::string_view table, int most) {
  constexpr double kMostSteps = 2000;
  const ShownSeries shown(database, input, table, most);
  // About how many times as long all windows are as the last one.
  const double spans =
      parse_number(
          database.table(formatted(
              R"(SELECT max(spans) FROM (SELECT (max({0}) - min({1})) / (max({0}) - max({1})) AS spans
         FROM {2} WHERE forecast IS NOT NULL GROUP BY shown.score))",
              chart_time(input, "ts"), chart_time(input, "cutoff"), shown.results()))[0][0])
          .value_or(1);
  const auto horizon = static_cast<double>(shown.horizon());
  const double steps =
      std::clamp(horizon * std::max(spans + 2, 1.25 * spans), 60.0, std::max(kMostSteps, horizon));
  std::vector<Chart> charts = shown.charts(std::move(call), std::llround(steps), "cutoff");
  for (Chart& chart : charts) {
    if (chart.history.empty()) continue;
    const auto first_shown = std::find_if(
        chart.forecasts.begin(), chart.forecasts.end() - 1, [&](const std::vector<Point>& window) {
          return window.front().time >= chart.history.front().front().time;
        });
    chart.forecasts.erase(chart.forecasts.begin(), first_shown);
  }
  return charts;
}

}  // namespace ainode
