#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "ainode/cli/charts/chart.h"
#include "ainode/common/base/table.h"
#include "ainode/common/base/text.h"

namespace ainode {
namespace {

constexpr int kRows = 10;

// A later one colours a cell that holds several.
enum class Ink : uint8_t { kNone, kBand, kHistory, kForecast, kEvent };

// Each character is two by four Braille dots. Places go from 0 to 1, up and to the right.
class Canvas {
 public:
  explicit Canvas(int columns) : columns_(columns), cells_(static_cast<size_t>(columns) * kRows) {}

  void draw_line(double from_x, double from_y, double to_x, double to_y, Ink ink) {
    const int steps = 1 + static_cast<int>(std::max(std::abs(to_x - from_x) * 2 * columns_,
                                                    std::abs(to_y - from_y) * 4 * kRows));
    for (int step = 0; step <= steps; ++step) {
      const double along = static_cast<double>(step) / steps;
      draw_dot(std::lerp(from_x, to_x, along), std::lerp(from_y, to_y, along), ink);
    }
  }

  std::string row(int number, bool has_colour) const {
    constexpr std::array<std::string_view, 5> kColours = {"\033[0m", "\033[0;2;34m", "\033[0m",
                                                          "\033[0;1;34m", "\033[0;1;31m"};
    std::string text;
    Ink current = Ink::kNone;
    for (const Character& cell :
         std::span(cells_).subspan(static_cast<size_t>(number) * columns_, columns_)) {
      if (has_colour && cell.ink != std::exchange(current, cell.ink))
        text += kColours.at(static_cast<size_t>(cell.ink));
      // U+2800 and the dots, in UTF-8.
      text += cell.dots == 0 ? " "
                             : formatted("\xe2{}{}", static_cast<char>(0xa0 | cell.dots >> 6),
                                         static_cast<char>(0x80 | (cell.dots & 0x3f)));
    }
    return has_colour ? text + "\033[0m" : text;
  }

 private:
  struct Character {
    unsigned dots = 0;
    Ink ink = Ink::kNone;
  };

  void draw_dot(double x, double y, Ink ink) {
    constexpr std::array<unsigned, 8> kBits = {0x01, 0x08, 0x02, 0x10, 0x04, 0x20, 0x40, 0x80};
    const int64_t across = std::lround(x * (2 * columns_ - 1));
    const int64_t down = std::lround((1 - y) * (4 * kRows - 1));
    // The band's edges are dotted, which tells them from the forecast without colour.
    if (ink == Ink::kBand && (across % 2 != 0 || down % 2 != 0)) return;
    Character& cell = cells_.at(down / 4 * columns_ + across / 2);
    cell.dots |= kBits.at(down % 4 * 2 + across % 2);
    cell.ink = std::max(cell.ink, ink);
  }

  int columns_;
  std::vector<Character> cells_;
};

// It is heavier under the forecast, and has a triangle under each event.
std::string time_axis(const Chart& chart, int width) {
  const auto column_of = [&](int64_t time) {
    return std::lround(std::clamp(chart.place_of(time), 0.0, 1.0) * (width - 1));
  };
  std::vector<std::string_view> cells(width, "\u2500");
  for (const std::vector<Chart::Point>& forecast : chart.forecasts) {
    std::fill(cells.begin() + column_of(forecast.front().time),
              cells.begin() + column_of(forecast.back().time) + 1, "\u2501");
  }
  for (const Chart::Event& event : chart.events) {
    for (int64_t column = column_of(event.first_time); column <= column_of(event.last_time);
         ++column)
      cells[column] = "\u25b2";
  }
  return "\u2514" + join(cells, "");
}

}  // namespace

std::string draw_for_terminal(const Chart& chart, int columns, bool has_colour) {
  const std::vector<double> ticks = chart.value_ticks(8);
  const std::string top = format_to_step(ticks.back(), ticks[1] - ticks[0]);
  const std::string bottom = format_to_step(ticks.front(), ticks[1] - ticks[0]);
  const size_t margin = std::max(top.size(), bottom.size());
  const int width = std::max(columns - static_cast<int>(margin) - 3, 20);

  Canvas canvas(width);
  const auto draw = [&](std::span<const Chart::Point> points, double Chart::Point::* field,
                        Ink ink) {
    const auto x_of = [&](const Chart::Point& point) {
      return std::clamp(chart.place_of(point.time), 0.0, 1.0);
    };
    const auto y_of = [&](const Chart::Point& point) { return height_of(point.*field, ticks); };
    const Chart::Point* from = points.data();
    for (const Chart::Point& to : points) {
      canvas.draw_line(x_of(*from), y_of(*from), x_of(to), y_of(to), ink);
      from = &to;
    }
  };
  for (const std::vector<Chart::Point>& forecast : chart.forecasts) {
    draw(forecast, &Chart::Point::lower, Ink::kBand);
    draw(forecast, &Chart::Point::upper, Ink::kBand);
    draw(forecast, &Chart::Point::value, Ink::kForecast);
  }
  for (const auto& run : chart.history) draw(run, &Chart::Point::value, Ink::kHistory);
  for (const Chart::Event& event : chart.events) {
    if (event.peak)
      draw(std::array{Chart::Point{event.peak_time, *event.peak}}, &Chart::Point::value,
           Ink::kEvent);
  }

  std::string text = printable(shorten(chart.title, width)) + "\n";
  for (int row = 0; row < kRows; ++row) {
    std::string label = row == 0 ? top : "";
    if (row == kRows - 1) label = bottom;
    text += formatted("{}{}{}{}\n", std::string(margin - label.size(), ' '), label,
                      label.empty() ? " \u2502" : " \u2524", canvas.row(row, has_colour));
  }
  text += std::string(margin + 1, ' ') + time_axis(chart, width);
  const std::string first = chart.label_of(chart.first_time());
  const std::string last = (chart.forecasts.empty() || chart.is_backtest() ? "" : "forecast to ") +
                           chart.label_of(chart.last_time());
  const int64_t gap = std::max<int64_t>(width - std::ssize(first) - std::ssize(last), 1);
  return formatted("{}\n{}{}{}{}\n", text, std::string(margin + 2, ' '), first,
                   std::string(gap, ' '), last);
}

}  // namespace ainode
