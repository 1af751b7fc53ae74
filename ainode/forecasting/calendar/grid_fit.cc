#include "ainode/forecasting/calendar/grid_fit.h"

#include <algorithm>
#include <cmath>

#include "ainode/forecasting/calendar/day_rules.h"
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

// The slots of sub-daily opening hours start with each span, unless all times are later alike.
Anchor anchor_in_hours(std::vector<int64_t> times, const OpeningHours& hours) {
  for (int64_t& time : times) time -= hours.start_of(hours.number_at(time + hours.step_us() / 2));
  return {.time_of_day_us = phase_of(times, hours.step_us(), TimeType::kTimestamp),
          .is_on_wall_clock = hours.step_us() > kHourUs};
}

// `times` are on the wall clock.
Anchor anchor_in_calendar(std::vector<int64_t> times, const Frequency& frequency, TimeType type) {
  if (!frequency.follows_calendar()) return anchor_in_hours(std::move(times), frequency.hours);
  const int64_t time_of_day = phase_of(times, kDayUs, type);
  Anchor anchor;
  if (frequency.unit != Unit::kOpenSteps) {
    std::vector<int64_t> days = times;
    for (int64_t& day : days) day = floor_div(day + kDayUs / 2 - time_of_day, kDayUs);
    anchor = fit_day_rule(days, frequency);
  }
  anchor.time_of_day_us = time_of_day;
  if (frequency.unit != Unit::kMonths &&
      (frequency.unit != Unit::kOpenSteps || frequency.count == 1))
    return anchor;

  const Grid single_steps({1, frequency.unit, frequency.hours}, anchor, {type});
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

// A clock change moves such steps to other times of day, unless they keep to the wall clock.
bool are_several_hours(const Frequency& frequency, const Timeline& timeline) {
  return frequency.unit == Unit::kTicks && frequency.count > kHourUs && frequency.count < kDayUs &&
         kDayUs % frequency.count == 0 && !timeline.zone.changes().empty();
}

// By what the times did at the last clock change. If they have seen none, they keep to the wall
// clock unless they are round in UTC.
bool keep_to_wall_clock(std::span<const int64_t> times, int64_t step, const Zone& zone) {
  const int64_t change = zone.last_change(times.back()).value_or(INT64_MIN);
  if (change <= times.front()) return times.back() % step != 0;
  // Not the nearest two, since a time that the change skips is moved.
  const int64_t next = std::ranges::lower_bound(times, change) - times.begin();
  const int64_t elapsed =
      times[std::min(next + 1, std::ssize(times) - 1)] - times[std::max<int64_t>(next - 2, 0)];
  return std::abs(elapsed - round_to(static_cast<double>(elapsed), step)) > 20 * kMinuteUs;
}

// The type of the times on the grid's clock.
TimeType clock_type(const Frequency& frequency, TimeType type) {
  return frequency.has_dates() ? time_type_of(frequency.digits) : type;
}

}  // namespace

Grid fit_to_readings(std::span<const int64_t> times, const Frequency& frequency,
                     const Timeline& timeline) {
  const bool is_on_wall_clock = are_several_hours(frequency, timeline) &&
                                keep_to_wall_clock(times, frequency.count, timeline.zone);
  const bool is_elapsed =
      frequency.unit == Unit::kTicks && !frequency.follows_calendar() && !is_on_wall_clock;
  const int64_t shift = is_elapsed ? timeline.zone.offset_at(times.back()) : 0;
  // These show their rule only where a year ends.
  const bool needs_years =
      frequency.unit == Unit::kRetailPeriods || frequency.unit == Unit::kYearParts;
  const size_t count = needs_years ? 3 * kLatestTimes : kLatestTimes;
  times = times.last(std::min(times.size(), count));
  std::vector<int64_t> latest(times.begin(), times.end());
  for (int64_t& time : latest) {
    if (frequency.has_dates()) time = time_of_digits(time, frequency.digits);
    time = is_elapsed ? time + shift : timeline.zone.to_local(time);
  }
  const TimeType type = clock_type(frequency, timeline.type);
  const Anchor anchor = frequency.unit == Unit::kTicks
                            ? Anchor{.origin = phase_of(latest, frequency.count, type) - shift,
                                     .is_on_wall_clock = is_on_wall_clock}
                            : anchor_in_calendar(std::move(latest), frequency, type);
  return {frequency, anchor, timeline};
}

std::optional<Grid> fit_to_totals(std::span<const int64_t> times, const Frequency& frequency,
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

Grid calendar_grid(int64_t time, const Frequency& frequency, const Timeline& timeline) {
  // The Monday nearest to 1 January.
  constexpr MonthDay kIsoYearStart = {-2, 0x01};
  Anchor anchor{.is_on_wall_clock = are_several_hours(frequency, timeline)};
  if (frequency.unit == Unit::kRetailPeriods) anchor.day = kIsoYearStart;
  if (frequency.unit == Unit::kOpenSteps)
    anchor.is_on_wall_clock = frequency.hours.step_us() > kHourUs && !frequency.follows_calendar();
  if (frequency.unit == Unit::kTicks) {
    const bool is_elapsed = !frequency.follows_calendar() && !anchor.is_on_wall_clock;
    anchor.origin =
        floor_mod(calendar_origin(clock_type(frequency, timeline.type)), frequency.count) -
        (is_elapsed ? timeline.zone.offset_at(time) : 0);
    if (frequency.digits == DateDigits::kSundayWeek) anchor.origin -= kDayUs;
  }
  return {frequency, anchor, timeline};
}

}  // namespace ainode
