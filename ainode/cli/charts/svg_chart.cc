#include <algorithm>
#include <cmath>
#include <ranges>

#include "ainode/cli/charts/chart.h"
#include "ainode/common/base/table.h"
#include "ainode/common/base/text.h"

namespace ainode {
namespace {

using Point = Chart::Point;

// In pixels.
constexpr int kWidth = 900;
constexpr int kHeadingHeight = 50;
constexpr int kPanelHeight = 250;
constexpr int kPlotTop = 34;
constexpr int kPlotBottom = kPanelHeight - 32;
constexpr int kPlotRight = kWidth - 24;
constexpr int kDigitWidth = 7;

constexpr std::string_view kHistoryInk = "#333c47";
constexpr std::string_view kForecastInk = "#1565c0";
constexpr std::string_view kBandInk = "#c5dcf5";
constexpr std::string_view kEventInk = "#d32f2f";
constexpr std::string_view kGridInk = "#e4e7eb";

std::string escaped(std::string_view text) {
  std::string out;
  for (const char character : printable(text)) {
    const bool is_markup = std::string_view("<>&\"'").find(character) != std::string_view::npos;
    out += is_markup ? formatted("&#{};", static_cast<int>(character)) : std::string(1, character);
  }
  // XML has no way to write U+FFFE or U+FFFF, so they become the replacement character.
  for (const std::string_view forbidden : {"\xef\xbf\xbe", "\xef\xbf\xbf"}) {
    for (size_t at = 0; (at = out.find(forbidden, at)) != std::string::npos;)
      out.replace(at, forbidden.size(), "\xef\xbf\xbd");
  }
  return out;
}

double tenths(double pixels) { return std::round(pixels * 10) / 10; }

std::string text_at(double x, double y, std::string_view text, std::string_view attributes = "") {
  return formatted("<text x='{}' y='{}' {}>{}</text>\n", tenths(x), tenths(y), attributes,
                   escaped(text));
}

std::string stroke(std::string_view path, std::string_view ink, double width,
                   std::string_view attributes = "") {
  return formatted("<path d='M{}' fill='none' stroke='{}' stroke-width='{}' {}/>\n", path, ink,
                   width, attributes);
}

// A shift begins as a spike, and a value that dies is a shift before it is stuck.
std::string_view main_kind(std::string_view kinds) {
  for (const std::string_view kind : {"stuck", "shift", "noisy"}) {
    if (kinds.find(kind) != std::string_view::npos) return kind;
  }
  return kinds;
}

class Panel {
 public:
  explicit Panel(const Chart& chart) : chart_(chart), ticks_(chart.value_ticks(5)) {
    left_ = 28 + kDigitWidth * static_cast<int>(std::max(label(ticks_.front()).size(),
                                                         label(ticks_.back()).size()));
  }

  std::string draw() const {
    const std::string svg =
        text_at(left_, chart_.forecasts.empty() ? 16 : 22, shorten(chart_.title, 100),
                "font-size='14' font-weight='bold'") +
        axes();
    return svg + (chart_.forecasts.empty() ? history_and_events() : history_and_forecast());
  }

 private:
  std::string history_and_forecast() const {
    std::string svg;
    for (const std::vector<Point>& forecast : chart_.forecasts) svg += band(forecast);
    for (const std::vector<Point>& run : chart_.history) svg += curve(run, kHistoryInk, 1.4);
    if (!chart_.history.empty() && !chart_.is_backtest()) {
      svg += stroke(line(std::array{chart_.history.back().back(), chart_.forecasts.front().front()},
                         &Point::value),
                    kForecastInk, 1.2, "stroke-dasharray='2 3'");
    }
    for (const std::vector<Point>& forecast : chart_.forecasts) {
      svg += curve(forecast, kForecastInk, 2);
      // A dot tells each window's start from the end of the one before.
      if (chart_.is_backtest()) svg += curve({forecast.front()}, kForecastInk, 2);
    }
    return svg;
  }

  std::string history_and_events() const {
    std::string svg;
    for (const std::vector<Point>& run : chart_.history) svg += band(run);
    for (const std::vector<Point>& run : chart_.history) svg += curve(run, kHistoryInk, 1);
    double free_from = 0;
    for (const Chart::Event& event : chart_.events) {
      const double x = x_of(event.first_time);
      svg += formatted(
          "<rect x='{}' y='{}' width='{}' height='{}' fill='{}' fill-opacity='0.2'>"
          "<title>{} from {}</title></rect>\n",
          tenths(x - 2), kPlotTop, tenths(x_of(event.last_time) - x + 4), kPlotBottom - kPlotTop,
          kEventInk, escaped(event.kinds.empty() ? "anomaly" : event.kinds),
          chart_.label_of(event.first_time));
      if (event.peak) {
        svg += formatted("<circle cx='{}' cy='{}' r='3' fill='{}'/>\n", x_of(event.peak_time),
                         y_of(*event.peak), kEventInk);
      }
      const std::string_view kind = main_kind(event.kinds);
      if (x < free_from || kind.empty()) continue;
      free_from = x + kDigitWidth * static_cast<double>(kind.size());
      svg += text_at(std::min<double>(x - 2, kWidth - 40), kPlotTop - 3, kind,
                     formatted("font-size='11' fill='{}'", kEventInk));
    }
    return svg;
  }

  // The outline gives the band of a single step some width.
  std::string band(const std::vector<Point>& points) const {
    return formatted("<path d='M{}{}Z' fill='{}' stroke='{}' stroke-width='{}'/>\n",
                     line(points, &Point::upper), line(std::views::reverse(points), &Point::lower),
                     kBandInk, kBandInk, points.size() == 1 ? 8 : 0);
  }

  std::string label(double tick) const { return format_to_step(tick, ticks_[1] - ticks_[0]); }
  double x_of(int64_t time) const {
    return tenths(std::lerp(left_, kPlotRight, chart_.place_of(time)));
  }
  double y_of(double value) const {
    return tenths(std::lerp(kPlotBottom, kPlotTop, height_of(value, ticks_)));
  }

  std::string line(const auto& points, double Point::* field) const {
    std::string path;
    for (const Point& point : points)
      path += formatted("{},{} ", x_of(point.time), y_of(point.*field));
    return path;
  }

  // A lone point is a line of no length, whose round ends make a dot.
  std::string curve(const std::vector<Point>& points, std::string_view ink, double width) const {
    const bool is_lone = points.size() == 1;
    return stroke(line(points, &Point::value) + (is_lone ? "h0" : ""), ink, is_lone ? 5 : width,
                  "stroke-linecap='round' stroke-linejoin='round'");
  }

  std::string axes() const {
    std::string svg;
    for (const double tick : ticks_) {
      svg += stroke(formatted("{},{}H{}", left_, y_of(tick), kPlotRight), kGridInk, 1);
      svg += text_at(left_ - 8, y_of(tick) + 4, label(tick), "text-anchor='end'");
    }
    double free_from = 0;
    for (const int64_t time : chart_.time_ticks()) {
      const std::string text = chart_.label_of(time);
      const double half = kDigitWidth * static_cast<double>(text.size()) / 2;
      const double x = std::clamp(x_of(time), half + 4, kWidth - half - 4);
      if (x - half < free_from) continue;
      free_from = x + half + 8;
      svg += stroke(formatted("{},{}V{}", x_of(time), kPlotTop, kPlotBottom + 4), kGridInk, 1);
      svg += text_at(x, kPlotBottom + 18, text, "text-anchor='middle'");
    }
    return svg;
  }

  const Chart& chart_;
  std::vector<double> ticks_;
  int left_ = 0;
};

std::string legend(std::span<const Chart> charts, std::string_view band_name) {
  const auto entry = [](int x, std::string_view ink, double width, std::string_view text) {
    return stroke(formatted("{},26h22", x), ink, width) + text_at(x + 28, 30, text);
  };
  const bool has_forecast = !charts.empty() && !charts.front().forecasts.empty();
  const bool has_history = !charts.empty() && !charts.front().history.empty();
  return (has_history ? entry(kWidth - 330, kHistoryInk, 1.4, "history") : "") +
         (has_forecast ? entry(kWidth - 235, kForecastInk, 2, "forecast")
                       : entry(kWidth - 235, kEventInk, 6, "event")) +
         entry(kWidth - 135, kBandInk, 12, band_name);
}

}  // namespace

std::string draw_svg(std::span<const Chart> charts, std::string_view heading,
                     std::string_view band_name) {
  const int64_t height = kHeadingHeight + kPanelHeight * std::ssize(charts);
  std::string svg = formatted(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{}' height='{}' viewBox='0 0 {} {}' "
      "font-family='sans-serif' font-size='12' fill='{}'>\n"
      "<title>{}</title>\n"
      "<rect width='100%' height='100%' fill='white'/>\n{}{}",
      kWidth, height, kWidth, height, kHistoryInk, escaped(heading),
      text_at(16, 31, shorten(heading, 56), "font-size='16' font-weight='bold'"),
      legend(charts, band_name));
  for (size_t i = 0; i < charts.size(); ++i) {
    svg += formatted("<g transform='translate(0 {})'>\n{}</g>\n", kHeadingHeight + kPanelHeight * i,
                     Panel(charts[i]).draw());
  }
  return svg + "</svg>\n";
}

}  // namespace ainode
