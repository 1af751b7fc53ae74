#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "ainode/forecasting/series/rules.h"

// Decides which buckets events are gathered in, and which of those are whole. `times` are usable,
// ascending and not empty.
namespace ainode {

// The calendar's buckets, unless the rows are totals of others. Buckets of several days have no
// place in the calendar, so they are laid out backwards from `rules.as_of` or from `end`, and the
// forecast starts right after the data. Only weeks keep to Mondays when there is no `as_of`.
Grid lay_out_buckets(std::span<const int64_t> times, const Frequency& frequency,
                     const SeriesRules& rules, const std::optional<InputEnd>& end);

// The last bucket that is whole at `as_of`, which is `rules.as_of`.
int64_t last_bucket_as_of(const Grid& grid, std::span<const int64_t> times, int64_t as_of,
                          const SeriesRules& rules);

// The last bucket that the input shows to be finished. `times` end with the series' last value.
int64_t last_finished_bucket(const Grid& grid, std::span<const int64_t> times, const InputEnd& end,
                             const SeriesRules& rules);

// Whether the rows begin partway through their first bucket, and go on into another. They do if the
// first row comes later in its bucket than the usual pauses between rows can explain.
bool starts_within_a_bucket(const Grid& grid, std::span<const int64_t> times);

}  // namespace ainode
