#pragma once

#include <vector>

#include "ainode/forecasting/anomalies/points.h"

namespace ainode {

// What Chronos-Bolt forecasts in one pass.
inline constexpr int64_t kBlockSteps = 64;

// Points that one forecast serves. Blocks start at fixed times, whichever points a call asks about
// and wherever its input begins, so every call compares a point with the same forecast.
struct Block {
  size_t begin = 0;
  size_t end = 0;
  // The forecast reads the points before this time.
  int64_t cutoff = 0;
  int64_t steps = 0;
};

// They hold all points but the first few. A young series has shorter blocks.
std::vector<Block> plan_blocks(const Points& points);

// The number of the block that holds the point `index`, or of the first if none does.
inline size_t block_of(std::span<const Block> blocks, size_t index) {
  return std::ranges::upper_bound(blocks, index, {}, &Block::end) - blocks.begin();
}

// What a model reads to forecast `steps` steps from `cutoff`: up to `context` steps, without their
// outliers. Throws a SeriesError if too few of those steps have a value.
RegularSeries history_before(const Points& points, int64_t cutoff, int64_t steps, int64_t context);

}  // namespace ainode
