#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ainode/forecasting/series/regular_series.h"

// The cut-offs, as ascending slots of `whole`, from which parts of its own history are forecast.
namespace ainode {

// `count` windows, `stride` steps apart. The last one's horizon ends where the series does.
std::vector<int64_t> backtest_cutoffs(const RegularSeries& whole, int64_t count, int64_t stride);

// The slot before each point to judge: the last `last_n`, or those from the time `since` on. A
// point is a slot with a value, be that bad or a filled zero. Throws a SeriesError for none, or
// over `most`.
std::vector<int64_t> point_cutoffs(const RegularSeries& whole, std::optional<int64_t> last_n,
                                   std::optional<int64_t> since, int64_t most);

// What happened in `whole` at each step of the horizon of `window`, or NaN.
std::vector<double> actuals_after(const RegularSeries& window, const RegularSeries& whole);

}  // namespace ainode
