#pragma once

#include <span>
#include <vector>

#include "ainode/forecasting/anomalies/blocks.h"
#include "ainode/forecasting/anomalies/verdict.h"

namespace ainode {

// Finds the gaps that are too long to be among the series' usual ones, after the point `first` and
// after each later one. Closed times, such as a shop's nights, are no gaps.
//
// A silence has a row at the step where it became too long. One that lasts until
// `points.due_until` has a row for its last step too. The rows ascend.
std::vector<Verdict> find_silences(const Points& points, std::span<const Block> blocks,
                                   size_t first);

}  // namespace ainode
