#pragma once

#include <optional>
#include <span>

#include "ainode/forecasting/calendar/frequency.h"

// Tells the times at which a series is closed from those that it lacks by chance. `times` ascend,
// are distinct and at least two, and `zone` gives their wall clock.
namespace ainode {

struct FoundHours {
  // Nothing if no time of the week is closed.
  std::optional<OpeningHours> hours;
  // The weekdays that have never had a row, but have passed too seldom to tell, and the hours if
  // they are closed too.
  Weekdays doubtful_days = 0;
  OpeningHours hours_without_them;
};

// Goes by the last half year. `step_us` divides a day, and `known_closed` need no evidence.
FoundHours find_opening_hours(std::span<const int64_t> times, const Zone& zone, int64_t step_us,
                              Weekdays known_closed);

struct FoundMonths {
  Months open = kEveryMonth;
  // Those that have passed only once, with no row, if the series has just reached them again.
  Months doubtful = 0;
};

// `step_us` is a month at most.
FoundMonths find_open_months(std::span<const int64_t> times, const Zone& zone, int64_t step_us);

}  // namespace ainode
