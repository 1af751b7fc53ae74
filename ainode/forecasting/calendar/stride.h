#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "ainode/forecasting/calendar/grid.h"

namespace ainode {

// Reads a backtest's `stride` where it is a duration, such as "1 day", "3 months" or "business
// day". Throws an Error for other text.
Frequency parse_stride(std::string_view text);

// `count` ascending slots, of which `last` is the latest, that are `stride` apart on the wall
// clock. Where such a time is closed, the same time of the last open day stands for it, unless the
// stride is less than a day. Before `first`, where a series has no rows, they are simply a usual
// number of steps apart.
//
// `grid` has dates, and its step is about as long as `stride`, or shorter.
std::vector<int64_t> slots_at_stride(const Grid& grid, const Frequency& stride, int64_t first,
                                     int64_t last, int64_t count);

}  // namespace ainode
