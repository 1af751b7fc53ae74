#include "ainode/forecasting/calendar/grid.h"

#include <algorithm>
#include <numeric>

#include "ainode/forecasting/calendar/spacing.h"
#include "ainode/forecasting/calendar/time_text.h"

namespace ainode {
namespace {

using Unit = Frequency::Unit;

// Business days count from the Monday before 1970-01-01. A weekend has its Friday's number.
int64_t business_day_of(int64_t day) {
  return floor_div(day + 3, 7) * 5 + std::min<int64_t>(weekday_of(day), 4);
}

int64_t day_of_business_day(int64_t number) {
  return floor_div(number, 5) * 7 + floor_mod(number, 5) - 3;
}

// A little beyond the usable times, and short of any overflow.
int64_t farthest_place(Unit unit) {
  constexpr int64_t kYears = 20'000;
  if (unit == Unit::kTicks) return (int64_t{1} << 62) + kLongestStepTicks;
  return kYears * (unit == Unit::kMonths ? 12 : 261);
}

}  // namespace

int64_t Grid::start_of(int64_t slot) const {
  const int64_t place = anchor_.origin + slot * frequency_.count;
  if (frequency_.unit == Unit::kTicks) return place;
  if (frequency_.unit == Unit::kMonths) {
    constexpr int kShortestMonth = 28;
    const int day =
        anchor_.day <= kShortestMonth ? anchor_.day : std::min(anchor_.day, days_in_month(place));
    return from_civil({place, day, anchor_.time_of_day_us});
  }
  return day_of_business_day(place) * kDayUs + anchor_.time_of_day_us;
}

int64_t Grid::slot_holding(int64_t clock_time) const {
  if (frequency_.unit == Unit::kTicks) {
    return floor_div(clock_time - anchor_.origin, frequency_.count);
  }
  const int64_t place = frequency_.unit == Unit::kMonths
                            ? to_civil(clock_time).month
                            : business_day_of(floor_div(clock_time, kDayUs));
  const int64_t slot = floor_div(place - anchor_.origin, frequency_.count);
  return start_of(slot) > clock_time ? slot - 1 : slot;
}

int64_t Grid::slot_of(int64_t time, Align align) const {
  if (frequency_.follows_calendar()) time = timeline_.zone.to_local(time);
  const int64_t slot = slot_holding(time);
  if (align == Align::kFloor) return slot;
  return time - start_of(slot) <= start_of(slot + 1) - time ? slot : slot + 1;
}

bool Grid::is_even() const {
  return frequency_.unit == Unit::kTicks &&
         (!frequency_.follows_calendar() || timeline_.type != TimeType::kTimestampTz);
}

std::vector<int64_t> Grid::slots_of(std::span<const int64_t> times, Align align) const {
  const bool may_count = is_even();
  std::vector<int64_t> slots(times.size());
  const int64_t step = frequency_.count;
  if (may_count && !times.empty() && are_evenly_spaced(times, step)) {
    std::iota(slots.begin(), slots.end(), slot_of(times.front(), align));
    return slots;
  }
  int64_t slot = 0;
  for (size_t i = 0; i < times.size(); ++i) {
    slot =
        may_count && i > 0 && times[i] - times[i - 1] == step ? slot + 1 : slot_of(times[i], align);
    slots[i] = slot;
  }
  return slots;
}

std::vector<int64_t> Grid::times_of(int64_t first_slot, int64_t count) const {
  std::vector<int64_t> times(count);
  const std::optional<int64_t> first = time_of(first_slot);
  if (is_even() && first && time_of(first_slot + count - 1)) {
    for (int64_t i = 0; i < count; ++i) times[i] = *first + i * frequency_.count;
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
  const int64_t limit = farthest_place(frequency_.unit);
  int64_t distance = 0;
  if (__builtin_mul_overflow(slot, frequency_.count, &distance) || distance < -limit ||
      distance > limit) {
    return std::nullopt;
  }
  int64_t time = start_of(slot);
  if (frequency_.follows_calendar()) time = timeline_.zone.to_utc(time);
  return is_usable_time(time, timeline_.type) ? std::optional(time) : std::nullopt;
}

std::string format_slot(const Grid& grid, int64_t slot) {
  const std::optional<int64_t> time = grid.time_of(slot);
  return time ? format_time(*time, grid.time_type()) : "the end of the range of times";
}

}  // namespace ainode
