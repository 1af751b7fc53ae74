#include "ainode/forecasting/calendar/grid.h"

#include <algorithm>
#include <numeric>

#include "ainode/forecasting/calendar/spacing.h"
#include "ainode/forecasting/calendar/time_text.h"

namespace ainode {
namespace {

using Unit = Frequency::Unit;
using Closure = Stretches::Closure;

// On the wall clock, from 1700 until 2300.
std::vector<Closure> closed_seasons(Months open_months) {
  constexpr int64_t kFirstMonth = -270 * int64_t{12};
  constexpr int64_t kEndMonth = 330 * int64_t{12};
  const auto is_open = [&](int64_t month) { return has_member(open_months, floor_mod(month, 12)); };
  std::vector<Closure> closures;
  for (int64_t month = kFirstMonth; open_months != kEveryMonth && month < kEndMonth; ++month) {
    const int64_t first = month;
    while (!is_open(month)) ++month;
    if (month > first) closures.push_back({from_civil({first}), from_civil({month})});
  }
  return closures;
}

// The wall-clock times that the zone skips.
void add_skipped_times(const Zone& zone, std::vector<Closure>& closures) {
  for (const int64_t second : zone.changes()) {
    const int64_t change = second * kSecondUs;
    const Closure skipped{change + zone.offset_at(change - 1), change + zone.offset_at(change)};
    if (skipped.end > skipped.begin) closures.push_back(skipped);
  }
}

}  // namespace

Grid::Grid(Frequency frequency, Anchor anchor, Timeline timeline, std::vector<int64_t> closed_days)
    : schedule_{std::move(frequency), anchor},
      timeline_(std::move(timeline)),
      closed_days_(std::move(closed_days)) {
  lay_out_stretches(/*keeps_weekdays=*/false);
}

// With `keeps_weekdays`, only whole weeks of the closed months are taken out.
void Grid::lay_out_stretches(bool keeps_weekdays) {
  std::vector<Closure> closures = closed_seasons(frequency().open_months);
  for (Closure& closure : closures)
    closure.begin += keeps_weekdays ? (closure.end - closure.begin) % kWeekUs : 0;
  for (const int64_t day : closed_days_) {
    if (!moves_off_holidays()) closures.push_back({day * kDayUs, (day + 1) * kDayUs});
  }
  if (timeline_.wall_zone && frequency().step_ticks() <= kHourUs)
    add_skipped_times(*timeline_.wall_zone, closures);
  for (Closure& closure : closures)
    closure = {clock_of_wall_time(closure.begin), clock_of_wall_time(closure.end)};
  // Opening hours are on the wall clock, while their short steps are elapsed time.
  const bool needs_zone = timeline_.type == TimeType::kTimestampTz &&
                          frequency().unit == Unit::kOpenSteps && !is_on_wall_clock();
  if (closures.empty() && !needs_zone) return;
  stretches_ = std::make_shared<Stretches>(schedule_, std::move(closures),
                                           needs_zone ? timeline_.zone : Zone());
}

int64_t Grid::to_clock(int64_t time) const {
  if (frequency().has_dates()) return time_of_digits(time, frequency().digits);
  return timeline_.type == TimeType::kTimestampTz && is_on_wall_clock()
             ? timeline_.zone.to_local(time)
             : time;
}

int64_t Grid::clock_of_wall_time(int64_t wall_time) const {
  return is_on_wall_clock() ? wall_time : timeline_.zone.to_utc(wall_time);
}

int64_t Grid::start_of(int64_t slot) const {
  const int64_t start =
      stretches_ ? stretches_->start_of(schedule_, slot) : schedule_.start_of(slot);
  if (closed_days_.empty() || !moves_off_holidays()) return start;
  const auto is_closed_day = [&](int64_t day) {
    return std::ranges::binary_search(closed_days_, day);
  };
  return schedule_.anchor.day.move_off(floor_div(start, kDayUs), is_closed_day) * kDayUs +
         floor_mod(start, kDayUs);
}

int64_t Grid::slot_holding(int64_t clock_time) const {
  const int64_t slot =
      stretches_ ? stretches_->slot_at(schedule_, clock_time) : schedule_.place_at(clock_time);
  if (closed_days_.empty() || !moves_off_holidays()) return slot;
  if (start_of(slot) > clock_time) return slot - 1;
  return start_of(slot + 1) <= clock_time ? slot + 1 : slot;
}

int64_t Grid::nearest_slot(int64_t clock_time) const {
  const int64_t slot = slot_holding(clock_time);
  return clock_time - start_of(slot) <= start_of(slot + 1) - clock_time ? slot : slot + 1;
}

int64_t Grid::slot_of(int64_t time, Align align) const {
  return align == Align::kFloor ? slot_holding(to_clock(time)) : nearest_slot(to_clock(time));
}

bool Grid::is_even() const {
  return frequency().unit == Unit::kTicks && !stretches_ && !frequency().has_dates() &&
         (timeline_.type != TimeType::kTimestampTz || !is_on_wall_clock());
}

bool Grid::has_closed_times() const {
  return stretches_ || (frequency().unit == Unit::kOpenSteps && frequency().count == 1);
}

bool Grid::is_closed(int64_t time, Align align) const {
  if (!has_closed_times()) return false;
  const int64_t distance = std::abs(to_clock(time) - start_of(slot_of(time, align)));
  // A month or a part of one may be a day or two longer than the mean.
  const int64_t step = frequency().step_ticks();
  const int64_t longest = step > kWeekUs ? step + kDayUs : step;
  return align == Align::kFloor ? distance >= longest : distance > longest / 2;
}

bool Grid::is_in_a_closed_month(int64_t time) const {
  if (frequency().open_months == kEveryMonth) return false;
  const int64_t wall_time =
      is_on_wall_clock() ? to_clock(time) : timeline_.zone.to_local(to_clock(time));
  return !has_member(frequency().open_months, floor_mod(to_civil(wall_time).month, 12));
}

std::vector<int64_t> Grid::slots_of(std::span<const int64_t> times, Align align,
                                    std::vector<size_t>& closed) const {
  const bool may_count = is_even();
  std::vector<int64_t> slots(times.size());
  const int64_t step = frequency().count;
  if (may_count && !times.empty() && are_evenly_spaced(times, step)) {
    std::iota(slots.begin(), slots.end(), slot_of(times.front(), align));
    return slots;
  }
  int64_t slot = 0;
  for (size_t i = 0; i < times.size(); ++i) {
    const bool is_next = i > 0 && (may_count ? times[i] - times[i - 1] == step
                                             : to_clock(times[i]) == start_of(slot + 1));
    slots[i] = slot = is_next ? slot + 1 : slot_of(times[i], align);
    if (!is_next && is_closed(times[i], align)) closed.push_back(i);
  }
  return slots;
}

std::vector<int64_t> Grid::times_of(int64_t first_slot, int64_t count) const {
  std::vector<int64_t> times(count);
  const std::optional<int64_t> first = time_of(first_slot);
  if (is_even() && first && time_of(first_slot + count - 1)) {
    for (int64_t i = 0; i < count; ++i) times[i] = *first + i * frequency().count;
    return times;
  }
  for (int64_t i = 0; i < count; ++i) {
    const std::optional<int64_t> time = time_of(first_slot + i);
    if (!time) return {times.begin(), times.begin() + i};
    times[i] = *time;
  }
  return times;
}

std::optional<int64_t> Grid::time_of(int64_t slot) const {
  // A little beyond the usable times, and short of any overflow.
  const int64_t limit = frequency().unit == Unit::kTicks && !frequency().has_dates()
                            ? (int64_t{1} << 62) + kLongestStepTicks
                            : kMonthUs * 12 * 20'000;
  int64_t distance = 0;
  if (__builtin_mul_overflow(slot, schedule_.mean_ticks(), &distance) || distance < -limit ||
      distance > limit) {
    return std::nullopt;
  }
  int64_t time = start_of(slot);
  if (frequency().has_dates()) {
    // It fails beyond the years of four digits.
    const int64_t number = digits_of_time(time, frequency().digits);
    return slot_of(number, Align::kNearest) == slot ? std::optional(number) : std::nullopt;
  }
  if (timeline_.type == TimeType::kTimestampTz && is_on_wall_clock())
    time = timeline_.zone.to_utc(time);
  return is_usable_time(time, timeline_.type) ? std::optional(time) : std::nullopt;
}

int64_t Grid::wall_time_of(int64_t slot) const {
  return is_on_wall_clock() ? start_of(slot) : timeline_.zone.to_local(start_of(slot));
}

int64_t Grid::time_of_midnight(int64_t day) const {
  return frequency().has_dates() ? digits_of_time(day * kDayUs, frequency().digits)
                                 : timeline_.zone.to_utc(day * kDayUs);
}

std::optional<int64_t> Grid::slot_on(int64_t day) const {
  const int64_t slot = slot_holding(clock_of_wall_time((day + 1) * kDayUs) - 1);
  return wall_time_of(slot) >= day * kDayUs ? std::optional(slot) : std::nullopt;
}

int64_t Grid::first_since_break(int64_t slot) const {
  const int64_t first = stretches_ ? stretches_->first_beside(slot) : INT64_MIN;
  const int64_t step = frequency().step_ticks();
  // No model sees a whole day of shorter steps, and an hour's gap would hide most of its context.
  if (is_on_wall_clock() || step < kMinuteUs || kHourUs % step != 0) return first;
  const std::optional<int64_t> change = timeline_.zone.last_change(start_of(slot));
  return change ? std::max(first, slot_holding(*change - 1) + 1) : first;
}

std::optional<Grid> Grid::unbroken(int64_t first_slot, int64_t last_slot) const {
  if (!stretches_ && timeline_.zone.changes().empty()) return std::nullopt;
  // The open months of each year are a season of their own.
  if (frequency().unit == Unit::kMonths || first_since_break(last_slot) <= first_slot)
    return std::nullopt;
  Schedule schedule = schedule_;
  if (frequency().unit == Unit::kTicks)
    schedule.anchor.origin += wall_time_of(last_slot) - start_of(last_slot);
  schedule.frequency.digits = DateDigits::kNone;
  schedule.frequency.open_months = kEveryMonth;
  Grid grid(schedule.frequency, schedule.anchor,
            {frequency().follows_calendar() ? TimeType::kDate : TimeType::kTimestamp});
  // Longer steps have the year for their season, which needs the closed months as gaps.
  if (frequency().step_ticks() > kDayUs) return grid;
  grid.schedule_.frequency.open_months = frequency().open_months;
  grid.lay_out_stretches(/*keeps_weekdays=*/true);
  return grid;
}

std::string format_slot(const Grid& grid, int64_t slot) {
  const std::optional<int64_t> time = grid.time_of(slot);
  return time ? format_time(*time, grid.time_type()) : "the end of the range of times";
}

}  // namespace ainode
