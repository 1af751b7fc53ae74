#include "ainode/cli/files/events_table.h"

#include <algorithm>
#include <cmath>

#include "ainode/cli/files/chart_data.h"
#include "ainode/common/base/table.h"

namespace ainode {
namespace {

// A chart keeps the lowest and the highest value of each of this many stretches of time.
constexpr int kChartStretches = 600;

// ", k0, k1"
std::string key_list(size_t count) {
  std::string list;
  for (size_t i = 0; i < count; ++i) list += formatted(", k{}", i);
  return list;
}

}  // namespace

// `event_start` and `kind` are the last two columns. They go by position, since a key can take
// their names.
EventsTable::EventsTable(const Database& database, const InputTable& input)
    : database_(database), input_(input), key_names_(input.id_cols) {
  const size_t columns = database.columns_of("result").size();
  const size_t ids = input.id_cols.size();
  std::string keys;
  for (size_t i = 0; i < ids; ++i) keys += formatted(", #{} AS k{}", i + 1, i);
  if (input.has_targets) {
    keys += formatted(", target AS k{}", ids);
    key_names_.emplace_back("target");
  }
  const std::string by_keys = key_list(key_names_.size());
  database.execute(formatted(
      R"(CREATE TABLE judged AS
         SELECT *, min(place) OVER (PARTITION BY true{0}) AS series,
           coalesce(lead(ts) OVER (PARTITION BY true{0} ORDER BY ts), ts) AS next_ts
         FROM (SELECT row_number() OVER () AS place, ts, actual, expected, lower, upper, score,
                 if(is_anomaly, coalesce(#{2}, ts), NULL) AS start, #{3} AS kind{1} FROM result))",
      by_keys, keys, columns - 1, columns));
  database.execute(formatted(
      R"(CREATE TABLE events AS
         SELECT series{}, start, min(ts) AS first_ts, max(if(kind = 'silent', next_ts, ts)) AS last_ts,
           list(kind ORDER BY ts) AS all_kinds,
           array_to_string(list_filter(all_kinds, lambda k, i: list_position(all_kinds, k) = i), ', ') AS kinds,
           first({{ts: ts, actual: actual, expected: expected, score: score}}
                 ORDER BY abs(actual - expected) DESC, abs(score) DESC, ts) AS peak
         FROM judged WHERE start IS NOT NULL GROUP BY series{}, start)",
      by_keys, by_keys));
}

std::string EventsTable::summary() const {
  const std::vector<std::string> counts = database_.table(
      R"(SELECT count(*), count(DISTINCT series),
           (SELECT count(DISTINCT series) FROM judged WHERE score IS NOT NULL) FROM events)")[0];
  const int64_t events = parse_integer(counts[0]).value_or(0);
  if (counts[2] == "1") return counted(events, "event");
  return formatted("{} in {} of {} series", counted(events, "event"), counts[1], counts[2]);
}

std::string EventsTable::format_latest(int most) const {
  const char* print = input_.is_zoned() ? "with_offset" : "";
  auto rows = database_.table(formatted(
      R"(SELECT {0}(start), {0}(last_ts), kinds, peak.actual, peak.expected, round(peak.score, 1){1}
         FROM events ORDER BY start DESC, series DESC LIMIT {2})",
      print, key_list(key_names_.size()), most));
  if (rows.empty()) return "";
  std::ranges::reverse(rows);
  constexpr size_t kOwnColumns = 6;
  for (auto& row : rows) {
    const double actual = parse_number(row[3]).value_or(NAN);
    const double expected = parse_number(row[4]).value_or(NAN);
    const double step = (actual == expected ? std::abs(actual) : std::abs(actual - expected)) / 100;
    if (!std::isnan(step)) {
      row[3] = format_to_step(actual, step > 0 ? step : 1);
      row[4] = format_to_step(expected, step > 0 ? step : 1);
    }
    for (std::string& key : std::span(row).subspan(kOwnColumns)) key = shorten(key, 60);
  }
  rows.insert(rows.begin(), {"event_start", "until", "kind", "actual", "expected", "score"});
  rows.front().insert(rows.front().end(), key_names_.begin(), key_names_.end());
  for (auto& row : rows) std::ranges::rotate(row, row.begin() + kOwnColumns);
  return format_table(rows, key_names_.size() + 3);
}

std::vector<Chart> EventsTable::load_charts(int most) const {
  std::string title = "concat_ws(', ', NULL";
  for (size_t i = 0; i < key_names_.size(); ++i)
    title += formatted(", {} || coalesce(first(k{}), 'NULL')", sql_text(key_names_[i] + " = "), i);
  database_.execute(formatted(
      R"(CREATE OR REPLACE TABLE shown AS
         SELECT series, {0}) AS title, min({1}) AS first_time,
           ((max({1})::HUGEINT - min({1})) // {2} + 1)::BIGINT AS stretch,
           row_number() OVER (ORDER BY max(abs(score)) DESC, series) - 1 AS number
         FROM judged GROUP BY series HAVING count(expected) > 0 ORDER BY number LIMIT {3})",
      title, chart_time(input_, "ts"), kChartStretches, most));
  std::vector<Chart> charts;
  std::vector<int64_t> stretches;
  for (const auto& row : database_.table("SELECT title, stretch FROM shown ORDER BY number")) {
    charts.push_back({key_names_.empty() ? input_.value_cols[0] : row[0], input_.time_type});
    stretches.push_back(parse_integer(row[1]).value_or(1));
  }
  const auto number_of = [](const auto& row) { return parse_integer(row[0]).value_or(0); };

  // A range without an edge on one side reaches to the edge of the chart.
  std::vector<std::vector<Chart::Point>> points(charts.size());
  for (
      const auto& row : database_.table(formatted(
          R"(SELECT number, {0} AS time, actual, min(lower) OVER part, max(upper) OVER part, expected
              FROM judged JOIN shown USING (series) WHERE actual IS NOT NULL
              WINDOW part AS (PARTITION BY series, ({0}::HUGEINT - first_time) // stretch)
              QUALIFY ts IN (arg_min(ts, (actual, ts)) OVER part, arg_max(ts, (actual, ts)) OVER part)
              ORDER BY number, ts)",
          chart_time(input_, "ts")))) {
    const double value = parse_number(row[2]).value_or(0);
    const bool has_range = !row[5].empty();
    points.at(number_of(row))
        .push_back({parse_integer(row[1]).value_or(0), value,
                    parse_number(row[3]).value_or(has_range ? -HUGE_VAL : value),
                    parse_number(row[4]).value_or(has_range ? HUGE_VAL : value)});
  }
  for (size_t i = 0; i < charts.size(); ++i)
    charts[i].history = split_at_gaps(points[i], stretches[i]);
  for (const auto& row : database_.table(formatted(
           "SELECT number, {}, {}, {}, peak.actual, kinds FROM events JOIN shown USING (series) "
           "ORDER BY number, start",
           chart_time(input_, "first_ts"), chart_time(input_, "last_ts"),
           chart_time(input_, "peak.ts")))) {
    const auto time_at = [&](size_t i) { return parse_integer(row[i]).value_or(0); };
    charts.at(number_of(row))
        .events.push_back({time_at(1), time_at(2), time_at(3), parse_number(row[4]), row[5]});
  }
  return charts;
}

}  // namespace ainode
