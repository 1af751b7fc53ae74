#include "ainode/node/iotdb/history.h"

#include <algorithm>
#include <numeric>

#include "ainode/common/model_info/model_spec.h"
#include "ainode/forecasting/calendar/grid_fit.h"
#include "ainode/forecasting/calendar/step_inference.h"
#include "ainode/forecasting/series/rules.h"

namespace ainode::iotdb {
namespace {

// A cluster counts in milliseconds, microseconds or nanoseconds. From 1973 to 5138 the size tells
// which, and a wrong guess costs only the season and the calendar.
std::vector<int64_t> as_microseconds(std::span<const int64_t> times) {
  constexpr int64_t kLargestMs = 100'000'000'000'000;
  const auto are_within = [&](int64_t limit) {
    return std::ranges::all_of(times, [&](int64_t time) { return -limit < time && time < limit; });
  };
  std::vector<int64_t> converted(times.begin(), times.end());
  if (are_within(kLargestMs)) {
    for (int64_t& time : converted) time *= 1000;
  } else if (!are_within(1000 * kLargestMs)) {
    for (int64_t& time : converted) time = floor_div(time, 1000);
  }
  return converted;
}

std::vector<int64_t> distinct(std::vector<int64_t> numbers) {
  std::ranges::sort(numbers);
  numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());
  return numbers;
}

// `steps` are those that have a row, ascending.
bool is_useful(const std::vector<int64_t>& steps, int64_t rows, int64_t context) {
  // Otherwise the rows are of several series, or events.
  const bool has_own_steps = 10 * std::ssize(steps) >= 9 * rows;
  // Otherwise the step is only the clock's resolution, far below that by which IoTDB stamps the
  // result.
  int64_t neighbours = 0;
  for (size_t i = 1; i < steps.size(); ++i) neighbours += steps[i] - steps[i - 1] == 1 ? 1 : 0;
  const bool is_dense = 2 * neighbours >= std::ssize(steps) - 1;
  // Otherwise an outage hides most of what the model could read.
  const int64_t in_view = steps.end() - std::ranges::upper_bound(steps, steps.back() - context);
  const int64_t readable = std::min(std::ssize(steps), context);
  return has_own_steps && is_dense && 2 * in_view >= readable &&
         in_view >= std::min(readable, kFewestValues);
}

}  // namespace

std::optional<Placement> place_on_grid(std::span<const int64_t> times, int64_t context) {
  const Timeline timeline;
  std::vector<int64_t> steps = as_microseconds(times);
  const std::vector<int64_t> sorted = distinct(steps);
  if (sorted.size() < 2) return std::nullopt;
  const std::optional<Frequency> frequency = infer_frequency(sorted, timeline);
  if (!frequency) return std::nullopt;

  const Grid grid = fit_to_readings(sorted, *frequency, timeline);
  const int64_t first = grid.slot_of(sorted.front(), Align::kNearest);
  if (grid.slot_of(sorted.back(), Align::kNearest) - first >= kMostSlots) return std::nullopt;
  for (int64_t& step : steps) step = grid.slot_of(step, Align::kNearest) - first;
  if (!is_useful(distinct(steps), std::ssize(steps), context)) return std::nullopt;
  return Placement{std::move(steps),
                   std::min(default_season(*frequency, timeline.type), kBaselineContext / 2)};
}

Placement place_in_order(std::span<const int64_t> times) {
  std::vector<int64_t> rows(times.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::stable_sort(rows, {}, [&](int64_t row) { return times[row]; });
  Placement placement{std::vector<int64_t>(times.size())};
  for (int64_t step = 0; step < std::ssize(rows); ++step) placement.steps[rows[step]] = step;
  return placement;
}

}  // namespace ainode::iotdb
