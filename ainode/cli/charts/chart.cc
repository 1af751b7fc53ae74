#include "ainode/cli/charts/chart.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "ainode/common/base/text.h"
#include "ainode/forecasting/calendar/grid_fit.h"
#include "ainode/forecasting/calendar/time_text.h"

namespace ainode {

bool Chart::is_backtest() const {
  return !history.empty() && !forecasts.empty() &&
         forecasts.front().front().time <= history.back().back().time;
}

int64_t Chart::first_time() const {
  int64_t first = (history.empty() ? forecasts : history).front().front().time;
  if (!forecasts.empty()) first = std::min(first, forecasts.front().front().time);
  return events.empty() ? first : std::min(first, events.front().first_time);
}

int64_t Chart::last_time() const {
  int64_t last = (forecasts.empty() ? history : forecasts).back().back().time;
  if (!history.empty()) last = std::max(last, history.back().back().time);
  return events.empty() ? last : std::max(last, events.back().last_time);
}

double Chart::place_of(int64_t time) const {
  return static_cast<double>(time - first_time()) /
         static_cast<double>(std::max<int64_t>(last_time() - first_time(), 1));
}

std::string Chart::label_of(int64_t time) const {
  if (time_type == TimeType::kInteger) return std::to_string(time);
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
  const auto include = [&](double value) {
    lowest = std::min(lowest, value);
    highest = std::max(highest, value);
  };
  // A normal range can be far wider than the values, and is cut off.
  for (const std::vector<Point>& run : history) std::ranges::for_each(run, include, &Point::value);
  for (const std::vector<Point>& forecast : forecasts) {
    std::ranges::for_each(forecast, include, &Point::lower);
    std::ranges::for_each(forecast, include, &Point::upper);
  }
  // Steps below this would be denormal or 0, and ticks above it infinite. Such values are drawn at
  // 0 or at the edge.
  constexpr double kSmallest = 1e-300;
  constexpr double kLargest = 1e307;
  lowest = std::clamp(lowest, -kLargest, kLargest);
  highest = std::clamp(highest, -kLargest, kLargest);
  if (const double size = std::max(std::abs(lowest), std::abs(highest));
      highest - lowest <= std::max(1e-13 * size, kSmallest)) {
    const double margin = size < 10 * kSmallest ? 1 : size / 10;
    lowest -= margin;
    highest += margin;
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

double height_of(double value, std::span<const double> ticks) {
  return (std::clamp(value, ticks.front(), ticks.back()) - ticks.front()) /
         (ticks.back() - ticks.front());
}

}  // namespace ainode
