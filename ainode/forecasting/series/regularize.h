#pragma once

#include "ainode/forecasting/series/regular_series.h"
#include "ainode/forecasting/series/sorted_series.h"

// Puts rows on a grid. Both throw a SeriesError only where there is no grid to be had: for no
// values, one time and no step, or too many slots. Other faults are recorded in the result.
namespace ainode {

// The series up to `rules.as_of`. Without that, summed events run to the last finished bucket of
// the input, and other series to their last value.
RegularSeries regularize(const SortedSeries& series, const SeriesRules& rules);

// The series as it was known at the slot `cutoff` of `whole`. Of later rows only the covariates
// known in advance are read: the step too comes from the earlier ones alone.
RegularSeries regularize_at(const SortedSeries& series, const SeriesRules& rules,
                            const RegularSeries& whole, int64_t cutoff);

}  // namespace ainode
