#pragma once

#include "ainode/forecasting/anomalies/track.h"

namespace ainode {

// How many points back a recurrence is looked for: two weeks of minutes, and a little more.
inline constexpr size_t kRecurrenceMemory = 21'000;

// How far the series went from its level, towards `side`, at about the time of day of the point
// `index`: on both of the last two days, or on that weekday in both of the last two weeks. A model
// that reads a few hundred steps may not foresee a nightly job or a weekend, but nobody wants to be
// paged for them. Minus infinity if those times have no values.
//
// Scheduled jobs often wait for a random while, so half an hour does not matter, unless the series
// has shown that it `is_punctual`.
double recurring_offset(const Track& track, size_t index, int side, bool is_punctual);

// The profile's largest error within half an hour of this time yesterday, or the day before if that
// is less. A nightly job may vary far more than the rest of the day does. It reads the profiles
// from the point `first` on, and is 0 if those days are earlier.
double recurring_error(const Track& track, size_t index, size_t first);

// The value that earlier days had at the time of the point `index`. It is the median of three, so
// that one incident is not expected again: yesterday and the last two weeks, or in a younger series
// the last three days. Missing if those have no values, or the times are integers.
double profile_at(const Points& points, size_t index);

}  // namespace ainode
