#pragma once

#include <cstdint>
#include <span>

#include "ainode/forecasting/distributions/normal_forecast.h"

// The two other textbook baselines. `history` has a value.
namespace ainode {

// The mean of the values at the same point of the season, or of all if there are none.
NormalForecast seasonal_mean(std::span<const double> history, int64_t season, int64_t horizon);

// The line through the first and the last value.
NormalForecast drift(std::span<const double> history, int64_t horizon);

}  // namespace ainode
