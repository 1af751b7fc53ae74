#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "ainode/forecasting/distributions/normal_forecast.h"

// Models that are fitted to each series afresh, and choose their own form.
namespace ainode::classical {

using Values = std::span<const double>;

// `method` is ets, theta, arima or stl. `history` has a value, and NaN for each gap. With fewer
// than two seasons of it, the forecast has no season.
NormalForecast forecast(std::string_view method, Values history, int64_t season, int64_t horizon);

// For these, `history` begins and ends with a value, lies within ±1, is not constant, and spans two
// seasons.
NormalForecast ets(Values history, int64_t season, int64_t horizon);
NormalForecast theta(Values history, int64_t season, int64_t horizon);
NormalForecast arima(Values history, int64_t season, int64_t horizon);
NormalForecast stl(Values history, int64_t season, int64_t horizon);

// As `ets`, for values whose season has been taken out. They may be constant.
NormalForecast ets_of_adjusted(Values history, int64_t season, int64_t horizon);

}  // namespace ainode::classical
