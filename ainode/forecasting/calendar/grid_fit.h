#pragma once

#include <optional>
#include <span>

#include "ainode/forecasting/calendar/grid.h"

// Finds where the slots of a known step lie. `times` are usable, ascending, distinct and not empty.
namespace ainode {

// For readings: on the weekday, day of the month and time of day that the latest of them keep to,
// rounded if they jitter. Times that keep to none get the calendar's grid.
Grid fit_to_readings(std::span<const int64_t> times, const Frequency& frequency,
                     const Timeline& timeline);

// For rows that are the totals of buckets already, such as weeks that start on Sunday: those
// buckets. Nothing if the times are events within buckets.
std::optional<Grid> fit_to_totals(std::span<const int64_t> times, const Frequency& frequency,
                                  const Timeline& timeline);

// Slots that start on the hour, at midnight, on Monday or on the first of the month, quarter or
// year, by the wall clock at `time`. Retail years are those of ISO weeks.
Grid calendar_grid(int64_t time, const Frequency& frequency, const Timeline& timeline);

}  // namespace ainode
