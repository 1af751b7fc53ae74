#include "ainode/forecasting/calendar/grid_fit.h"

#include <algorithm>
#include <cmath>

#include "ainode/forecasting/calendar/spacing.h"

namespace ainode {
namespace {

using Unit = Frequency::Unit;

constexpr size_t kLatestTimes = 64;
constexpr double kMostRows = 0.8;

// Monday, 2000-01-03; or 0 in integer time.
int64_t calendar_origin(TimeType type) { return type == TimeType::kInteger ? 0 : 10'959 * kDayUs; }

// Whether the last three moved together to another hour or weekday, as UTC midnights do when the
// wall clock changes.
bool has_settled(std::span<const int64_t> times, int64_t period) {
  return period >= kDayUs && times.size() >= 3 && times.back() % kHourUs == 0 &&
         most_common_remainder(times.last(3), period).share == 1;
}

// The place within `period` that `times` keep to.
int64_t phase_of(std::span<const int64_t> times, int64_t period, TimeType type) {
  if (has_settled(times, period)) return floor_mod(times.back(), period);
  if (const Mode exact = most_common_remainder(times, period); exact.share >= kMostRows) {
    return exact.value;
  }
  const int64_t calendar_phase = floor_mod(calendar_origin(type), period);
  const Cluster cluster = cluster_of(times, period);
  const auto length = static_cast<double>(period);
  if (cluster.spread > length / 5) return calendar_phase;

  // Readings that all come a few seconds late still mean the round time.
  const double lateness = type == TimeType::kInteger ? 0 : std::min(length / 10, 30.0 * kSecondUs);
  // Not so far that readings would reach the next slot.
  const double tolerance =
      std::min(std::max(2.5 * cluster.spread, lateness), length / 2 - 2 * cluster.spread);
  const double off = std::remainder(cluster.centre - static_cast<double>(calendar_phase), length);
  const bool is_in_days = type != TimeType::kInteger && period % kDayUs == 0;
  const auto is_close = [&](int64_t phase) {
    const double move = static_cast<double>(phase) - off;
    // Evening readings do not belong to the next day.
    const bool moves_date = is_in_days && phase % kDayUs == 0 && move > cluster.lead + lateness;
    return std::abs(move) <= tolerance && !moves_date;
  };
  // No weekday is rounder than another.
  if ((!is_in_days || period == kDayUs) && is_close(0)) return calendar_phase;
  int64_t rounded = 0;
  for (const int64_t unit : round_lengths(type)) {
    if (unit >= period) continue;
    rounded = round_to(off, unit);
    if (is_close(rounded)) break;
  }
  return floor_mod(calendar_phase + rounded, period);
}

// A month's last day also counts for the later days that it lacks.
int most_common_day(std::span<const int64_t> times) {
  std::vector<int64_t> votes(32);
  for (const int64_t time : times) {
    const CivilTime civil = to_civil(time);
    const int last = civil.day == days_in_month(civil.month) ? 31 : civil.day;
    for (int day = civil.day; day <= last; ++day) ++votes[day];
  }
  const auto latest_winner = std::ranges::max_element(votes.rbegin(), votes.rend());
  return static_cast<int>(votes.rend() - latest_winner) - 1;
}

// `times` are on the wall clock.
Anchor anchor_in_calendar(std::vector<int64_t> times, Frequency frequency, TimeType type) {
  Anchor anchor{.time_of_day_us = phase_of(times, kDayUs, type)};
  if (frequency.unit == Unit::kMonths) {
    std::vector<int64_t> noons = times;
    for (int64_t& time : noons) time += kDayUs / 2 - anchor.time_of_day_us;
    anchor.day = most_common_day(noons);
  }
  const Grid single_steps({1, frequency.unit}, anchor, {type});
  double near = 0;
  for (int64_t& time : times) {
    const int64_t place = single_steps.slot_of(time, Align::kNearest);
    near += std::abs(single_steps.time_of(place).value_or(time) - time) <= kWeekUs ? 1 : 0;
    time = place;
  }
  const Mode origin = most_common_remainder(times, frequency.count);
  if (near < kMostRows * static_cast<double>(times.size()) || origin.share <= 0.5) return {};
  anchor.origin = origin.value;
  return anchor;
}

// What makes elapsed time the wall clock's at `time`. Calendar grids are on that clock already.
int64_t shift_at(int64_t time, Frequency frequency, const Timeline& timeline) {
  return frequency.follows_calendar() ? 0 : timeline.zone.to_local(time) - time;
}

}  // namespace

Grid fit_to_readings(std::span<const int64_t> times, Frequency frequency,
                     const Timeline& timeline) {
  const int64_t shift = shift_at(times.back(), frequency, timeline);
  std::vector<int64_t> latest;
  for (const int64_t time : times.last(std::min(times.size(), kLatestTimes))) {
    latest.push_back(frequency.follows_calendar() ? timeline.zone.to_local(time) : time + shift);
  }
  const Anchor anchor = frequency.unit == Unit::kTicks
                            ? Anchor{phase_of(latest, frequency.count, timeline.type) - shift}
                            : anchor_in_calendar(std::move(latest), frequency, timeline.type);
  return {frequency, anchor, timeline};
}

std::optional<Grid> fit_to_totals(std::span<const int64_t> times, Frequency frequency,
                                  const Timeline& timeline) {
  Grid own = fit_to_readings(times, frequency, timeline);
  const int64_t steps =
      own.slot_of(times.back(), Align::kFloor) - own.slot_of(times.front(), Align::kFloor);
  // A few scattered events may share a weekday by chance.
  const bool is_beyond_chance =
      times.size() >= 6 || (times.size() >= 3 && steps < std::ssize(times));
  if (is_beyond_chance &&
      std::ranges::all_of(times, [&](int64_t time) { return own.is_on_a_slot(time); })) {
    return own;
  }
  return std::nullopt;
}

Grid calendar_grid(int64_t time, Frequency frequency, const Timeline& timeline) {
  Anchor anchor;
  if (frequency.unit == Unit::kTicks) {
    anchor.origin = floor_mod(calendar_origin(timeline.type), frequency.count) -
                    shift_at(time, frequency, timeline);
  }
  return {frequency, anchor, timeline};
}

}  // namespace ainode
