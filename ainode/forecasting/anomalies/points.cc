#include "ainode/forecasting/anomalies/points.h"

#include <algorithm>
#include <ranges>

#include "ainode/forecasting/calendar/calendar_inference.h"
#include "ainode/forecasting/calendar/grid_fit.h"
#include "ainode/forecasting/calendar/step_inference.h"

namespace ainode {
namespace {

// Enough to show a step, and few enough to follow a change of it.
constexpr size_t kTimesOfAStep = 64;

// Whether the points are the steps of a grid. That is avoided where it can be, since later rows can
// move a grid.
bool is_resampled(History& history, const SeriesRules& rules) {
  if (rules.align == Align::kFloor || rules.fill == Fill::kZero) return true;
  if (rules.frequency) {
    const GriddedRows& rows = *history.whole().rows;
    const bool merges_many = 10 * rows.merged_rows > std::ssize(rows.slots);
    return merges_many || rules.is_counter || rules.frequency->has_dates();
  }
  if (rules.timeline.type != TimeType::kInteger && !rules.is_counter) return false;
  std::vector<int64_t> times;
  std::ranges::unique_copy(history.rows().rows.times, std::back_inserter(times));
  if (times.size() < 2) return false;
  // Only a grid knows how far apart such times are: integers that spell dates, and for a counter's
  // rate, those around a weekend or a clock change.
  const std::optional<Frequency> step =
      infer_calendar(times, rules.timeline, rules.is_counter).frequency;
  return step &&
         (step->has_dates() || (rules.is_counter && (step->unit != Frequency::Unit::kTicks ||
                                                     rules.timeline.wall_zone)));
}

// With a slot for each tick, so that only rows of the same time are merged.
RegularSeries as_they_come(const SortedSeries& series, const SeriesRules& rules, bool is_counter) {
  const std::vector<int64_t>& times = series.rows.times;
  const size_t end =
      std::ranges::upper_bound(times, rules.as_of.value_or(INT64_MAX)) - times.begin();
  if (end == 0 || std::ranges::none_of(std::span(series.rows.values).first(end), is_present)) {
    throw SeriesError(SeriesStatus::kNoData, "the series has no values{}",
                      rules.as_of ? " up to as_of" : "");
  }
  const bool takes_highest = is_counter && rules.duplicates != Duplicates::kError;
  const GriddedRows::Layout layout{Grid({}, {}, {TimeType::kInteger}),
                                   takes_highest ? Duplicates::kMax : rules.duplicates};
  const GriddedRows::Extent extent{end, times.back()};
  return {std::make_shared<GriddedRows>(series, rules, layout, extent), rules, times[end - 1], 0};
}

}  // namespace

Points::Points(History& history, const SeriesRules& given_rules, const Selection& selection)
    : rules(given_rules) {
  rules.is_counter = false;
  const SortedSeries& sorted = history.rows();
  if (sorted.fault) throw SeriesError(*sorted.fault);
  const bool resamples = is_resampled(history, given_rules);
  const RegularSeries series =
      resamples ? history.whole() : as_they_come(sorted, rules, given_rules.is_counter);
  rows = series.rows;
  due_until = rules.as_of;
  if (resamples) {
    grid = series.grid();
    if (rules.as_of) due_until = grid->time_of(series.last_slot);
    notes = series.notes;
  }
  add_values(series, selection);
  find_marked_times(sorted, resamples ? rules.align : Align::kFloor);
  if (given_rules.is_counter && !resamples) even_out_increases(sorted);
}

void Points::add_values(const RegularSeries& series, const Selection& selection) {
  const Grid& slots = series.grid();
  const bool has_zeros = series.fill == Fill::kZero;
  const int64_t count =
      has_zeros ? series.last_slot + 1 - series.slots.front() : std::ssize(series.value_slots);
  const auto slot_at = [&](int64_t place) {
    return has_zeros ? series.slots.front() + place : series.value_slots[place];
  };
  const auto time_at = [&](int64_t place) { return slots.time_of(slot_at(place)).value_or(0); };
  const auto places = std::views::iota(int64_t{0}, count);
  const int64_t selected =
      selection.last_n ? std::min(*selection.last_n, count)
                       : places.end() - std::ranges::lower_bound(
                                            places, first_selected_time(selection), {}, time_at);
  if (selected > selection.most_points) {
    throw SeriesError(SeriesStatus::kTooLarge,
                      "the series has {} points to judge, and one call judges up to {}; give a "
                      "later since or a smaller last_n, and judge the rest with an earlier as_of",
                      selected, selection.most_points);
  }
  for (int64_t place = std::max<int64_t>(count - selected - kMostPointsBack, 0); place < count;
       ++place) {
    const double value = series.actual_at(slot_at(place));
    if (!is_present(value)) continue;
    times.push_back(time_at(place));
    values.push_back(value);
  }
  for (const GriddedRows::BadSlot& each : series.bad_slots)
    bad.push_back({slots.time_of(each.slot).value_or(0), each.status});
}

void Points::find_marked_times(const SortedSeries& series, Align align) {
  const Grid& slots = rows->layout.grid;
  const auto point_time = [&](int64_t time) {
    return slots.time_of(slots.slot_of(time, align)).value_or(time);
  };
  for (const int64_t time : series.counter.reset_times) reset_times.push_back(point_time(time));
  if (rows->merged_rows == 0 || times.empty()) return;
  const Series& given = series.rows;
  std::optional<int64_t> last_time;
  double last_value = NAN;
  for (size_t row = 0; row < given.times.size(); ++row) {
    if (!is_present(given.values[row])) continue;
    const int64_t time = point_time(given.times[row]);
    if (time == last_time && given.values[row] != last_value &&
        (merged_times.empty() || merged_times.back() != time))
      merged_times.push_back(time);
    last_time = time;
    last_value = given.values[row];
  }
}

// The step is that of the first readings throughout, so a change of it is no change of the values.
void Points::even_out_increases(const SortedSeries& series) {
  const std::vector<int64_t>& read_times = series.rows.times;
  std::vector<int64_t> first_times;
  for (size_t row = 0; row < read_times.size() && first_times.size() < kTimesOfAStep; ++row) {
    if (!is_present(series.rows.values[row])) continue;
    if (first_times.empty()) first_times.push_back(series.counter.counted_from[row]);
    if (read_times[row] > first_times.back()) first_times.push_back(read_times[row]);
  }
  double length = 0;
  for (size_t i = 0; i < size(); ++i) {
    if (i == 0 || times[i] <= first_times.back()) {
      const std::span<const int64_t> known(first_times.begin(),
                                           std::ranges::upper_bound(first_times, times[i]));
      if (known.size() < 2) continue;
      length = static_cast<double>(rough_frequency(known, rules.timeline.type).step_ticks());
    }
    size_t row = std::ranges::lower_bound(read_times, times[i]) - read_times.begin();
    while (!std::isfinite(series.rows.values[row])) ++row;
    const int64_t elapsed = times[i] - series.counter.counted_from[row];
    values[i] = increase_within(length, values[i], static_cast<double>(elapsed));
  }
}

int64_t Points::first_selected_time(const Selection& selection) const {
  if (!selection.since) return INT64_MIN;
  const int64_t since = *selection.since;
  if (!grid || rules.align != Align::kFloor || grid->is_closed(since, Align::kFloor)) return since;
  return grid->time_of(grid->slot_of(since, Align::kFloor)).value_or(since);
}

Frequency Points::step_before(size_t end) const {
  if (grid) return grid->frequency();
  if (rules.frequency) return *rules.frequency;
  return rough_frequency(std::span(times).first(end).last(std::min(end, kTimesOfAStep)),
                         rules.timeline.type);
}

Grid Points::grid_before(size_t end, size_t count) const {
  if (grid) return *grid;
  const std::span<const int64_t> latest = std::span(times).first(end).last(std::min(end, count));
  Frequency step = step_before(end);
  // Times that are whole minutes, and five or so apart, would make a grid that is mostly gaps.
  if (const auto found = rules.frequency
                             ? std::nullopt
                             : infer_calendar(latest, rules.timeline, !rules.is_raw).frequency;
      found && !found->has_dates() &&
      std::abs(found->step_ticks() - step.step_ticks()) <= step.step_ticks() / 8) {
    step = *found;
  }
  return rules.close_holidays(fit_to_readings(latest, step, rules.timeline), latest);
}

}  // namespace ainode
