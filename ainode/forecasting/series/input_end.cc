#include "ainode/forecasting/series/input_end.h"

#include <algorithm>
#include <ranges>

#include "ainode/common/base/latest_times.h"
#include "ainode/forecasting/calendar/grid_fit.h"
#include "ainode/forecasting/calendar/step_inference.h"

namespace ainode {
namespace {

// Fewer times may look regular by chance.
constexpr size_t kFewestRegularTimes = 3;

// A row that is stamped with a date, or with a whole hour, stands for all of that day or hour.
int64_t end_of_last_stamp(std::span<const int64_t> times, const Timeline& timeline) {
  if (timeline.type == TimeType::kInteger) return times.back() + 1;
  for (const int64_t unit : {kDayUs, kHourUs, kMinuteUs, kSecondUs}) {
    if (unit != kDayUs && times.size() < kFewestRegularTimes) break;
    const Grid grid = calendar_grid(times.back(), {unit}, timeline);
    if (std::ranges::all_of(times, [&](int64_t time) { return grid.is_on_a_slot(time); })) {
      return grid.time_of(grid.slot_of(times.back(), Align::kFloor) + 1).value_or(times.back() + 1);
    }
  }
  return times.back() + 1;
}

std::optional<int64_t> next_regular_time(std::span<const int64_t> times, const Timeline& timeline) {
  if (times.size() < kFewestRegularTimes) return std::nullopt;
  const std::optional<Frequency> step = infer_frequency(times, timeline);
  if (!step) return std::nullopt;
  const Grid grid = fit_to_readings(times, *step, timeline);
  return grid.time_of(grid.slot_of(times.back(), Align::kNearest) + 1);
}

// How many of `times` come before a pause of months, after which only a few more follow.
size_t count_before_strays(std::span<const int64_t> times, TimeType type) {
  constexpr size_t kMostStrays = 3;
  constexpr size_t kFewestOthers = 20;
  constexpr int64_t kShortestPause = 90 * kDayUs;
  constexpr int64_t kTimesTheOthers = 10;
  if (type == TimeType::kInteger) return times.size();
  int64_t longest = 0;
  for (size_t i = 1; i < times.size(); ++i) {
    const int64_t pause = times[i] - times[i - 1];
    if (i >= kFewestOthers && times.size() - i <= kMostStrays && pause >= kShortestPause &&
        pause / kTimesTheOthers >= longest) {
      return i;
    }
    longest = std::max(longest, pause);
  }
  return times.size();
}

std::optional<InputEnd> end_after(const LatestTimes& latest, const Timeline& timeline) {
  InputEnd end{.times = latest.ascending()};
  if (end.times.empty()) return std::nullopt;
  const size_t count = count_before_strays(end.times, timeline.type);
  if (count < end.times.size()) end.stray_time = end.times.back();
  end.times.resize(count);
  end.next_time = std::max(end_of_last_stamp(end.times, timeline),
                           next_regular_time(end.times, timeline).value_or(INT64_MIN));
  return end;
}

}  // namespace

std::optional<InputEnd> find_input_end(std::span<const int64_t> times, const Timeline& timeline) {
  LatestTimes latest;
  for (const int64_t time : std::views::reverse(times)) {
    if (is_usable_time(time, timeline.type)) latest.add(time);
  }
  return end_after(latest, timeline);
}

std::optional<InputEnd> find_input_end(std::span<const SeriesGroup> input,
                                       const Timeline& timeline) {
  LatestTimes latest;
  const auto add = [&](std::span<const int64_t> times, std::span<const double> values) {
    for (size_t row = std::min(times.size(), values.size()); row-- > 0;) {
      if (is_present(values[row]) && is_usable_time(times[row], timeline.type))
        latest.add(times[row]);
    }
  };
  for (const SeriesGroup& group : input) {
    for (const Series& series : group.members) {
      add(series.times, series.values);
      for (const std::vector<double>& target : series.targets) add(series.times, target);
    }
  }
  return end_after(latest, timeline);
}

}  // namespace ainode
