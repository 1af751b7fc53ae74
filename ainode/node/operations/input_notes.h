#pragma once

#include <span>

#include "ainode/forecasting/series/regular_series.h"
#include "ainode/node/operations/result.h"

// Says in a forecast's message what is odd about its input, so that nobody acts on it unawares.
namespace ainode {

inline constexpr std::string_view kAbsentZerosNote =
    "steps with no row count as missing (if no row means 0, give freq and duplicates 'sum')";

// Of the rows: what was left out or filled in, an early end, and a stray first or last time.
void note_rows(const RegularSeries& series, const SeriesRules& rules, WindowResult& result);

// Of the covariates that are known in advance: steps of the horizon that they do not cover, and
// values there of which the last `context` steps could teach the model nothing. `future` is the
// covariate of that index as the model reads it.
void note_covariate(const RegularSeries& series, size_t index, std::string_view name,
                    int64_t context, std::span<const double> future, WindowResult& result);

}  // namespace ainode
