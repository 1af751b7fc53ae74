#include "ainode/files/chart.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "ainode/series/grid_fit.h"
#include "ainode/series/spacing.h"
#include "ainode/series/time_text.h"

namespace ainode {
namespace {

using Point = Chart::Point;

// `row` has the series' number, then the fields of a point.
Point read_point(const std::vector<std::string>& row) {
  const double value = parse_number(row[2]).value_or(0);
  return {parse_integer(row[1]).value_or(0), value, parse_number(row[3]).value_or(value),
          parse_number(row[4]).value_or(value)};
}

// A weekend or a long month is no gap.
std::vector<std::vector<Point>> split_at_gaps(const std::vector<Point>& points) {
  if (points.empty()) return {};
  if (points.size() == 1) return {points};
  std::vector<int64_t> times(points.size());
  std::ranges::transform(points, times.begin(), &Point::time);
  const int64_t step = percentile_of(distances_of(times), 0.5);
  std::vector<std::vector<Point>> runs = {{points.front()}};
  for (const Point& point : std::span(points).subspan(1)) {
    if ((point.time - runs.back().back().time) / 4 >= step) runs.emplace_back();
    runs.back().push_back(point);
  }
  return runs;
}

// "ON a.x IS NOT DISTINCT FROM shown.y AND ..."
std::string on_keys(std::span<const std::string> names, std::span<const std::string> shown_names) {
  std::string condition = " ON true";
  for (size_t i = 0; i < shown_names.size(); ++i) {
    condition += cat(" AND a.", sql_name(names[i]), " IS NOT DISTINCT FROM shown.",
                     sql_name(shown_names[i]));
  }
  return condition;
}

}  // namespace

double Chart::place_of(int64_t time) const {
  return static_cast<double>(time - first_time()) /
         static_cast<double>(std::max<int64_t>(last_time() - first_time(), 1));
}

std::string Chart::label_of(int64_t time) const {
  if (time_type == TimeType::kInteger) return cat(time);
  const int64_t span = last_time() - first_time();
  if (time_type == TimeType::kDate || span > 4 * kDayUs) return format_time(time, TimeType::kDate);
  const std::string text = format_time(time, TimeType::kTimestamp);
  return span > kHourUs ? text.substr(0, text.rfind(':')) : text;
}

std::vector<int64_t> Chart::time_ticks() const {
  constexpr auto kLengths = std::to_array<int64_t>(
      {kSecondUs, 5 * kSecondUs, 15 * kSecondUs, kMinuteUs, 5 * kMinuteUs, 15 * kMinuteUs, kHourUs,
       3 * kHourUs, 6 * kHourUs, 12 * kHourUs, kDayUs, 2 * kDayUs, kWeekUs, 2 * kWeekUs});
  constexpr auto kMonths = std::to_array<int64_t>({1, 3, 6, 12, 24, 60, 120, 600});
  const int64_t least = std::max<int64_t>((last_time() - first_time()) / 8,
                                          time_type == TimeType::kDate ? kDayUs : 1);
  Frequency step;
  if (time_type == TimeType::kInteger || least < kSecondUs / 2) {
    for (int i = 0; step.count < least; ++i)
      step.count = i % 3 == 1 ? step.count / 2 * 5 : step.count * 2;
  } else if (least <= kLengths.back()) {
    step = {*std::ranges::lower_bound(kLengths, least)};
  } else {
    step = {*std::lower_bound(kMonths.begin(), kMonths.end() - 1, least / (31 * kDayUs) + 1),
            Frequency::Unit::kMonths};
  }
  const Grid grid = calendar_grid(first_time(), step, {time_type});
  std::vector<int64_t> ticks;
  for (int64_t slot = grid.slot_of(first_time() - 1, Align::kFloor) + 1;
       grid.time_of(slot).value_or(INT64_MAX) <= last_time(); ++slot) {
    ticks.push_back(grid.time_of(slot).value_or(0));
  }
  return ticks;
}

std::vector<double> Chart::value_ticks(int count) const {
  double lowest = HUGE_VAL;
  double highest = -HUGE_VAL;
  const auto include = [&](const Point& point) {
    lowest = std::min(lowest, point.lower);
    highest = std::max(highest, point.upper);
  };
  for (const std::vector<Point>& run : history) std::ranges::for_each(run, include);
  std::ranges::for_each(forecast, include);
  if (const double size = std::max(std::abs(lowest), std::abs(highest));
      highest - lowest <= 1e-13 * size) {
    lowest -= size == 0 ? 1 : size / 10;
    highest += size == 0 ? 1 : size / 10;
  }
  const double least_step = highest / count - lowest / count;
  double step = std::pow(10, std::floor(std::log10(least_step)));
  for (const double factor : {2.0, 2.5, 2.0}) {
    if (step < least_step) step *= factor;
  }
  const double first = std::floor(lowest / step);
  std::vector<double> ticks = {first * step};
  while (ticks.back() < highest && std::ssize(ticks) < count + 3) {
    ticks.push_back((first + static_cast<double>(ticks.size())) * step);
  }
  return ticks;
}

std::string format_to_step(double number, double step) {
  const int decimals =
      step > 0 && step < 1 ? static_cast<int>(std::ceil(-std::log10(step) - 1e-6)) : 0;
  std::array<char, 48> text{};
  const auto written =
      decimals > 9 || std::abs(number) >= 1e15
          ? std::to_chars(text.begin(), text.end(), number, std::chars_format::general, 6)
          : std::to_chars(text.begin(), text.end(), number + 0.0, std::chars_format::fixed,
                          decimals);
  return {text.data(), written.ptr};
}

std::vector<Chart> load_charts(const Database& database, const InputTable& input, Call call,
                               int most) {
  std::vector<std::string> keys = columns_of(database, "result");
  keys.resize(input.id_cols.size());
  std::string key_list;
  std::string title = "concat_ws(', ', NULL";
  for (size_t i = 0; i < keys.size(); ++i) {
    key_list += sql_name(keys[i]) + ", ";
    title += cat(", ", sql_text(input.id_cols[i] + " = "), " || coalesce(", sql_name(keys[i]),
                 ", 'NULL')");
  }
  // The columns added here have names that no key can have.
  database.execute(
      cat("CREATE OR REPLACE TABLE shown AS SELECT *, ", title, ") AS message, ",
          "row_number() OVER (ORDER BY points) - 1 AS score FROM (SELECT ", key_list,
          "min(rowid) AS points, count(*) AS step FROM result WHERE forecast IS NOT NULL ",
          "GROUP BY ALL HAVING count(*) > 0 ORDER BY points LIMIT ", most, ")"));
  std::vector<Chart> charts;
  int64_t horizon = 0;
  for (const auto& row : database.table("SELECT message, step FROM shown ORDER BY score")) {
    charts.push_back({keys.empty() ? input.value_col : row[0], input.time_type});
    horizon = std::max(horizon, parse_integer(row[1]).value_or(0));
  }
  if (charts.empty()) return charts;

  const auto points_of = [&](std::string_view fields, std::string_view source) {
    std::vector<std::vector<Point>> points(charts.size());
    const char* time = input.time_type == TimeType::kInteger ? "ts" : "epoch_us(ts::TIMESTAMP)";
    for (const auto& row :
         database.table(cat("SELECT shown.score, ", time, ", ", fields, " FROM ", source,
                            " AS a JOIN shown", on_keys(keys, keys), " ORDER BY 1, ts"))) {
      if (!row[2].empty()) points.at(parse_integer(row[0]).value_or(0)).push_back(read_point(row));
    }
    return points;
  };
  // The history as the node reads it: in slots, summed and filled.
  call.unset({"horizon", "until", "quantiles", "on_error", "future_covariate_cols",
              "past_covariate_cols"});
  call.set("model", "naive");
  call.set("context", "3");
  call.set("last_n", cat(std::clamp<int64_t>(3 * horizon, 60, 600)));
  const std::string source = "SELECT a.* FROM input AS a JOIN shown" + on_keys(input.id_cols, keys);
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
