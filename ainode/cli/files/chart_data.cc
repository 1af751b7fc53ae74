#include "ainode/cli/files/chart_data.h"

#include <algorithm>
#include <ranges>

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
  const std::vector<std::string> keys = input.series_columns(database, "result");
  std::string key_list;
  std::string title = "concat_ws(', ', NULL";
  for (size_t i = 0; i < keys.size(); ++i) {
    key_list += sql_name(keys[i]) + ", ";
    title += formatted(", {} || coalesce({}, 'NULL')",
                       sql_text((i < input.id_cols.size() ? input.id_cols : keys)[i] + " = "),
                       sql_name(keys[i]));
  }
  // The title, the rank, the first row and the count of rows borrow the names of result columns,
  // which no key can have.
  database.execute(formatted(
      R"(CREATE OR REPLACE TABLE shown AS
         SELECT *, {}) AS message, row_number() OVER (ORDER BY points) - 1 AS score
         FROM (SELECT {}min(rowid) AS points, count(*) AS step FROM result
               WHERE forecast IS NOT NULL GROUP BY ALL HAVING count(*) > 0 ORDER BY points LIMIT {}))",
      title, key_list, most));
  std::vector<Chart> charts;
  int64_t horizon = 0;
  for (const auto& row : database.table("SELECT message, step FROM shown ORDER BY score")) {
    charts.push_back({keys.empty() ? input.value_cols[0] : row[0], input.time_type});
    horizon = std::max(horizon, parse_integer(row[1]).value_or(0));
  }
  if (charts.empty()) return charts;

  const auto points_of = [&](std::string_view fields, std::string_view source) {
    std::vector<std::vector<Point>> points(charts.size());
    for (const auto& row : database.table(
             formatted("SELECT shown.score, {}, {} FROM {} AS a JOIN shown{} ORDER BY 1, ts",
                       chart_time(input, "ts"), fields, source, on_keys(keys, keys)))) {
      if (!row[2].empty()) points.at(parse_integer(row[0]).value_or(0)).push_back(read_point(row));
    }
    return points;
  };
  // The history as the node reads it: in slots, summed and filled.
  call.unset({"horizon", "until", "quantiles", "on_error", "options", "future_covariate_cols",
              "past_covariate_cols", "group_cols"});
  if (input.has_targets) {
    std::vector<std::string> targets;
    for (const auto& row : database.table("SELECT DISTINCT target FROM shown"))
      targets.push_back(row[0]);
    call.set_list("value_cols", targets);
  }
  call.set("model", "naive");
  call.set("context", "3");
  call.set("level", "0.8");
  call.set("last_n", std::to_string(std::clamp<int64_t>(3 * horizon, 60, 600)));
  // With the latest rows of the other series, since those say where summed series end.
  const std::string join_shown = " JOIN shown" + on_keys(input.id_cols, keys);
  const std::string time_col = "a." + sql_name(input.time_col);
  const std::string source = formatted(
      R"(SELECT a.* FROM input AS a SEMI{} UNION ALL (
           SELECT DISTINCT ON ({}) a.* FROM input AS a ANTI{}
           WHERE coalesce({}) IS NOT NULL ORDER BY {} DESC LIMIT {}))",
      join_shown, time_col, join_shown, join(input.value_cols | std::views::transform(sql_name)),
      time_col, LatestTimes::kMost);
  const auto histories =
      points_of("actual, NULL AS lower, NULL AS upper", call.sql("detect_anomalies", source));
  const auto forecasts = points_of("forecast, lower, upper", "result");
  for (size_t i = 0; i < charts.size(); ++i) {
    charts[i].history = split_at_gaps(histories[i]);
    charts[i].forecast = forecasts[i];
  }
  return charts;
}

}  // namespace ainode
