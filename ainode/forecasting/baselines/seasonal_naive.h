#pragma once

#include <cstdint>
#include <span>

#include "ainode/forecasting/distributions/normal_forecast.h"

namespace ainode {

// Repeats the last value at the same point of the season; a season of 1 is the naive forecast. The
// deviation is that of a random walk from season to season. Where the history has no value at that
// point, or none a season apart, the naive forecast's figures stand in. `history` has a value.
NormalForecast seasonal_naive(std::span<const double> history, int64_t season, int64_t horizon);

}  // namespace ainode
