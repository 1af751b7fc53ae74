#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "ainode/forecasting/calendar/times.h"

namespace ainode {

// One series' recent history and its forecast.
struct Chart {
  struct Point {
    // Microseconds since 1970 on the local clock, or the integer time itself.
    int64_t time = 0;
    double value = 0;
    // Equal to the value where there is no band.
    double lower = 0;
    double upper = 0;
  };

  std::string title;
  TimeType time_type = TimeType::kTimestamp;
  // Split at its gaps, so that no line is drawn across one.
  std::vector<std::vector<Point>> history;
  // Not empty.
  std::vector<Point> forecast;

  int64_t first_time() const { return (history.empty() ? forecast : history.front()).front().time; }
  int64_t last_time() const { return forecast.back().time; }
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
// An SVG document with a panel for each chart. `level` is the coverage of the bands.
std::string draw_svg(std::span<const Chart> charts, std::string_view heading, double level);

}  // namespace ainode
