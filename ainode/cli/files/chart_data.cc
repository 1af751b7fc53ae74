#include "ainode/cli/files/chart_data.h"

#include <algorithm>
#include <ranges>
#include <utility>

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

// "ON a.x IS NOT DISTINCT FROM shown.y AND ..."
std::string on_keys(std::span<const std::string> names, std::span<const std::string> shown_names) {
  std::string condition = " ON true";
  for (size_t i = 0; i < names.size(); ++i) {
    condition += formatted(" AND a.{} IS NOT DISTINCT FROM shown.{}", sql_name(names[i]),
                           sql_name(shown_names[i]));
  }
  return condition;
}

// The first few series that have a forecast in a table of results. They are in the table `shown`.
class ShownSeries {
 public:
  ShownSeries(const Database& database, const InputTable& input, std::string_view table, int most)
      : database_(database),
        input_(input),
        table_(table),
        keys_(input.series_columns(database, table)) {
    std::string key_list;
    std::string title = "concat_ws(', ', NULL";
    for (size_t i = 0; i < keys_.size(); ++i) {
      key_list += sql_name(keys_[i]) + ", ";
      title += formatted(", {} || coalesce({}, 'NULL')",
                         sql_text((i < input.id_cols.size() ? input.id_cols : keys_)[i] + " = "),
                         sql_name(keys_[i]));
    }
    // The title, the rank, the first row and the last step borrow the names of result columns,
    // which no key can have.
    database.execute(formatted(
        R"(CREATE OR REPLACE TABLE shown AS
           SELECT *, {}) AS message, row_number() OVER (ORDER BY points) - 1 AS score
           FROM (SELECT {}min(rowid) AS points, max(step) AS step FROM {}
                 WHERE forecast IS NOT NULL GROUP BY ALL HAVING count(*) > 0 ORDER BY points LIMIT {}))",
        title, key_list, table, most));
    for (const auto& row : database.table("SELECT message, step FROM shown ORDER BY score")) {
      titles_.push_back(keys_.empty() ? input.value_cols[0] : row[0]);
      horizon_ = std::max(horizon_, parse_integer(row[1]).value_or(0));
    }
  }

  int64_t horizon() const { return horizon_; }
  // The rows of `source` that are about these series, for a FROM clause.
  std::string rows_of(std::string_view source) const {
    return formatted("{} AS a JOIN shown{}", source, on_keys(keys_, keys_));
  }

  // With the last `steps` of each history. `window` is SQL that tells a series' forecasts apart.
  std::vector<Chart> charts(Call call, int64_t steps, std::string_view window) const {
    std::vector<Chart> charts;
    if (titles_.empty()) return charts;
    std::vector<std::vector<Point>> histories(titles_.size());
    for (const auto& row :
         points_of("actual, NULL, NULL", history_source(std::move(call), steps), "0"))
      histories.at(parse_integer(row[0]).value_or(0)).push_back(read_point(row));
    for (size_t i = 0; i < titles_.size(); ++i)
      charts.push_back({titles_[i], input_.time_type, split_at_gaps(histories[i])});
    std::string last_window;
    for (const auto& row : points_of("forecast, lower, upper", table_, window)) {
      auto& forecasts = charts.at(parse_integer(row[0]).value_or(0)).forecasts;
      if (std::exchange(last_window, row.back()) != row.back() || forecasts.empty())
        forecasts.emplace_back();
      forecasts.back().push_back(read_point(row));
    }
    return charts;
  }

 private:
  std::vector<std::vector<std::string>> points_of(std::string_view fields, std::string_view source,
                                                  std::string_view window) const {
    auto rows =
        database_.table(formatted("SELECT shown.score, {}, {}, {} FROM {} ORDER BY 1, 6, ts",
                                  chart_time(input_, "ts"), fields, window, rows_of(source)));
    std::erase_if(rows, [](const auto& row) { return row[2].empty(); });
    return rows;
  }

  // The history as the node reads it: in slots, summed and filled.
  std::string history_source(Call call, int64_t steps) const {
    call.unset({"horizon", "until", "quantiles", "on_error", "options", "future_covariate_cols",
                "past_covariate_cols", "group_cols", "calibrate", "windows", "stride", "gap"});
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
    const std::string join_shown = " JOIN shown" + on_keys(input_.id_cols, keys_);
    const std::string time_col = "a." + sql_name(input_.time_col);
    return call.sql("detect_anomalies",
                    formatted(
                        R"(SELECT a.* FROM input AS a SEMI{} UNION ALL (
             SELECT DISTINCT ON ({}) a.* FROM input AS a ANTI{}
             WHERE coalesce({}) IS NOT NULL ORDER BY {} DESC LIMIT {}))",
                        join_shown, time_col, join_shown,
                        join(input_.value_cols | std::views::transform(sql_name)), time_col,
                        LatestTimes::kMost));
  }

  const Database& database_;
  const InputTable& input_;
  const std::string table_;
  const std::vector<std::string> keys_;
  std::vector<std::string> titles_;
  int64_t horizon_ = 0;
};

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
  return shown.charts(std::move(call), std::clamp<int64_t>(3 * shown.horizon(), 60, 600), "0");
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
              chart_time(input, "ts"), chart_time(input, "cutoff"), shown.rows_of(table)))[0][0])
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
