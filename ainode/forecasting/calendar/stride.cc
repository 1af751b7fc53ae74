#include "ainode/forecasting/calendar/stride.h"

#include <algorithm>

#include "ainode/common/base/error.h"

namespace ainode {
namespace {

// The last day of a month leads to the last day of another.
int64_t months_before(int64_t wall_time, int64_t months) {
  CivilTime civil = to_civil(wall_time);
  const bool is_month_end = civil.day == days_in_month(civil.month);
  civil.month -= months;
  const int last_day = days_in_month(civil.month);
  civil.day = is_month_end ? last_day : std::min(civil.day, last_day);
  return from_civil(civil);
}

int64_t business_days_before(int64_t wall_time, int64_t days) {
  const int64_t weekday = weekday_of(floor_div(wall_time, kDayUs));
  // A weekend counts as the Monday after it.
  const int64_t place = std::min<int64_t>(weekday, 5) - days;
  return wall_time + (7 * floor_div(place, 5) + floor_mod(place, 5) - weekday) * kDayUs;
}

int64_t strides_before(int64_t wall_time, const Frequency& stride, int64_t strides) {
  const int64_t units = strides * stride.count;
  if (stride.unit == Frequency::Unit::kMonths) return months_before(wall_time, units);
  return stride.unit == Frequency::Unit::kTicks ? wall_time - units
                                                : business_days_before(wall_time, units);
}

// Nothing if that time is closed.
std::optional<int64_t> slot_at(const Grid& grid, int64_t wall_time) {
  const int64_t slot = grid.slot_near_wall_time(wall_time);
  const int64_t step = grid.frequency().step_ticks();
  const bool is_near = step > kDayUs || std::abs(grid.wall_time_of(slot) - wall_time) <= step / 2;
  return is_near ? std::optional(slot) : std::nullopt;
}

std::optional<int64_t> slot_at_or_days_before(const Grid& grid, int64_t wall_time) {
  constexpr int64_t kMostClosedDays = 14;
  for (int64_t days = 0; days <= kMostClosedDays; ++days) {
    if (const std::optional<int64_t> slot = slot_at(grid, wall_time - days * kDayUs)) return slot;
  }
  return std::nullopt;
}

}  // namespace

Frequency parse_stride(std::string_view text) {
  if (const std::optional<Frequency> duration = parse_duration(text)) return *duration;
  fail_invalid(
      "stride must be a number of steps, or a duration such as '1 day', '6 hours' or '1 month', "
      "but it is '{}'",
      shorten(text, 80));
}

std::vector<int64_t> slots_at_stride(const Grid& grid, const Frequency& stride, int64_t first,
                                     int64_t last, int64_t count) {
  std::vector<int64_t> slots = {last};
  const int64_t end = grid.wall_time_of(std::max(last, first));
  const bool is_within_a_day = stride.step_ticks() < kDayUs;
  for (int64_t strides = 1; std::ssize(slots) < count && slots.back() > first; ++strides) {
    // Short strides would only creep through a long closure.
    if (is_within_a_day)
      strides = std::max(strides, (end - grid.wall_time_of(slots.back() - 1)) / stride.count);
    const int64_t wall_time = strides_before(end, stride, strides);
    const std::optional<int64_t> slot =
        is_within_a_day ? slot_at(grid, wall_time) : slot_at_or_days_before(grid, wall_time);
    if (slot && *slot < slots.back()) slots.push_back(*slot);
    if (wall_time < grid.wall_time_of(first)) break;
  }
  const int64_t usual_steps =
      std::clamp<int64_t>(stride.step_ticks() / grid.frequency().step_ticks(), 1, INT32_MAX);
  while (std::ssize(slots) < count) slots.push_back(std::min(slots.back(), first) - usual_steps);
  std::ranges::reverse(slots);
  return slots;
}

}  // namespace ainode
