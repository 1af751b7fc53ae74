#include "ainode/forecasting/calendar/schedule.h"

#include <numeric>

#include "ainode/common/base/units.h"

namespace ainode {
namespace {

using Unit = Frequency::Unit;

constexpr int64_t kRetailYearDays = 52 * int64_t{7};

int64_t parts_per_year(const Schedule& schedule) {
  return divide_up(365, schedule.frequency.count) - (schedule.anchor.has_long_last_part ? 1 : 0);
}

int64_t day_of_retail_period(const Schedule& schedule, int64_t place) {
  const auto& [frequency, anchor] = schedule;
  const int64_t year = floor_div(place, 12);
  const int64_t period = floor_mod(place, 12);
  const int64_t weeks = std::accumulate(frequency.parts.begin(),
                                        frequency.parts.begin() + period % 3, period / 3 * 13);
  return 7 * weeks + (anchor.day.weekdays == kEveryDay ? anchor.origin + year * kRetailYearDays
                                                       : anchor.day.in(anchor.origin + 12 * year));
}

// For the units whose places are days.
int64_t day_of_place(const Schedule& schedule, int64_t place) {
  const auto& [frequency, anchor] = schedule;
  if (frequency.unit == Unit::kMonths)
    return anchor.day.in(anchor.origin + place * frequency.count);
  if (frequency.unit == Unit::kRetailPeriods) return day_of_retail_period(schedule, place);
  if (frequency.unit == Unit::kYearParts) {
    const int64_t parts = parts_per_year(schedule);
    return first_day_of(12 * floor_div(place, parts)) + floor_mod(place, parts) * frequency.count;
  }
  MonthDay day = anchor.day;
  day.day = frequency.parts[floor_mod(place, std::ssize(frequency.parts))];
  return day.in(floor_div(place, std::ssize(frequency.parts)));
}

}  // namespace

int64_t Schedule::start_of(int64_t place) const {
  if (frequency.unit == Unit::kTicks) return anchor.origin + place * frequency.count;
  return anchor.time_of_day_us +
         (frequency.unit == Unit::kOpenSteps
              ? frequency.hours.start_of(anchor.origin + place * frequency.count)
              : day_of_place(*this, place) * kDayUs);
}

int64_t Schedule::place_at(int64_t time) const {
  if (frequency.unit == Unit::kTicks) return floor_div(time - anchor.origin, frequency.count);
  if (frequency.unit == Unit::kOpenSteps) {
    return floor_div(frequency.hours.number_at(time - anchor.time_of_day_us) - anchor.origin,
                     frequency.count);
  }
  if (frequency.unit == Unit::kMonths && anchor.day.weekdays == kEveryDay && anchor.day.day >= 1) {
    const int64_t place = floor_div(to_civil(time).month - anchor.origin, frequency.count);
    return start_of(place) > time ? place - 1 : place;
  }
  int64_t place = floor_div(time - start_of(0), mean_ticks());
  while (start_of(place) > time) --place;
  while (start_of(place + 1) <= time) ++place;
  return place;
}

int64_t Schedule::mean_ticks() const {
  if (frequency.unit == Unit::kOpenSteps)
    return frequency.count * kWeekUs / frequency.hours.steps_per_week();
  if (frequency.unit == Unit::kYearParts) return 12 * kMonthUs / parts_per_year(*this);
  const bool has_short_years =
      frequency.unit == Unit::kRetailPeriods && anchor.day.weekdays == kEveryDay;
  return has_short_years ? kRetailYearDays * kDayUs / 12 : frequency.step_ticks();
}

}  // namespace ainode
