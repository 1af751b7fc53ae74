#pragma once

#include <cstdint>

#include "ainode/forecasting/calendar/frequency.h"
#include "ainode/forecasting/calendar/month_day.h"

namespace ainode {

// Where the slots of a frequency lie.
struct Anchor {
  // Slot 0, in the frequency's unit since 1970. For retail periods it is the month in which a year
  // starts, or if `day` allows every weekday, the day on which one of 52 weeks does.
  int64_t origin = 0;
  // For months and retail years. Parts of a month take only its way of moving off a weekend.
  MonthDay day;
  // Added to each slot, for all units but ticks.
  int64_t time_of_day_us = 0;
  // For parts of a year: the few days left at its end belong to the part before.
  bool has_long_last_part = false;
  // For steps under a day: they keep their time of day when the clocks change.
  bool is_on_wall_clock = false;

  bool operator==(const Anchor&) const = default;
};

// A frequency's endless numbered places on a clock that never changes, before any closed months or
// holidays are taken out.
struct Schedule {
  Frequency frequency;
  Anchor anchor;

  bool operator==(const Schedule&) const = default;
  int64_t start_of(int64_t place) const;
  // The last place that starts at or before `time`.
  int64_t place_at(int64_t time) const;
  // The mean distance between places.
  int64_t mean_ticks() const;
};

}  // namespace ainode
