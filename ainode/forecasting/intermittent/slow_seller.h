#pragma once

#include <cstdint>
#include <span>

namespace ainode::intermittent {

// Whether so many values are 0 that there are over 1.32 steps for each sale, which is the usual
// test (Syntetos, Boylan and Croston, 2005).
bool is_intermittent(std::span<const double> history);

// Whether a history is one that these methods forecast best: counts that are often 0, and whose
// sales come at random. A series that is 0 at night, out of season or before its launch is not,
// since a flat forecast would miss that. `history` has NaN for each gap.
bool is_slow_seller(std::span<const double> history, int64_t season);

}  // namespace ainode::intermittent
