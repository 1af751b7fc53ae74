#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ainode/forecasting/calendar/times.h"

namespace ainode {

// One series' recent history and its forecasts, or else its history and the events in that.
struct Chart {
  struct Point {
    // Microseconds since 1970 on the local clock, or the integer time itself.
    int64_t time = 0;
    double value = 0;
    // Equal to the value where there is no band.
    double lower = 0;
    double upper = 0;
  };

  struct Event {
    int64_t first_time = 0;
    int64_t last_time = 0;
    // Its point that is furthest from the expected value. A silence has no value.
    int64_t peak_time = 0;
    std::optional<double> peak;
    // Such as "spike, shift".
    std::string kinds;
  };

  std::string title;
  TimeType time_type = TimeType::kTimestamp;
  // Split at its gaps, so that no line is drawn across one.
  std::vector<std::vector<Point>> history;
  // One that follows the history, or those of a backtest, by their cut-offs. Without any, the
  // history is not empty, and its band is the normal range.
  std::vector<std::vector<Point>> forecasts;
  // By their first times.
  std::vector<Event> events;

  // Whether its forecasts are of the past.
  bool is_backtest() const;
  int64_t first_time() const;
  int64_t last_time() const;
  // From 0 at the first time to 1 at the last.
  double place_of(int64_t time) const;
  // A tick's label, as short as the chart's times allow.
  std::string label_of(int64_t time) const;
  // Round times within the chart, no more than about eight.
  std::vector<int64_t> time_ticks() const;
  // Round and evenly spaced values, about `count`, from below the lowest point to above the
  // highest.
  std::vector<double> value_ticks(int count) const;
};

// From 0 at the first of `ticks` to 1 at the last.
double height_of(double value, std::span<const double> ticks);

// The chart in Braille dots, `columns` wide.
std::string draw_for_terminal(const Chart& chart, int columns, bool has_colour);
// An SVG document with a panel for each chart. The legend calls the bands `band_name`.
std::string draw_svg(std::span<const Chart> charts, std::string_view heading,
                     std::string_view band_name);

}  // namespace ainode
