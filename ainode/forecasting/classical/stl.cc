// The last season of an STL decomposition, on top of exponential smoothing of the rest.

#include "ainode/forecasting/classical/seasons.h"
#include "ainode/forecasting/classical/statistics.h"

namespace ainode::classical {

NormalForecast stl(Values history, int64_t season, int64_t horizon) {
  if (season == 1) return ets(history, 1, horizon);
  const std::vector<double> filled = filled_seasonally(history, season);
  const Decomposition parts(filled, season);
  std::vector<double> adjusted(history.begin(), history.end());
  std::vector<double> remainder(adjusted.size());
  for (size_t i = 0; i < adjusted.size(); ++i) {
    adjusted[i] -= parts.seasonal[i];
    remainder[i] = filled[i] - parts.seasonal[i] - parts.trend[i];
  }
  // A season is in effect a mean of this many. It took its share of the noise out of the history,
  // and adds as much to the forecast; the smoothing knows of neither.
  const auto seasons = static_cast<double>(std::min<int64_t>(std::ssize(history) / season, 4));
  const double season_deviation = std::sqrt(2 * variance_of(remainder) / (seasons - 1));

  NormalForecast result = ets_of_adjusted(adjusted, season, horizon);
  const Values last_season = Values(parts.seasonal).last(season);
  for (int64_t step = 0; step < horizon; ++step) {
    result.centres[step] += last_season[step % season];
    result.deviations[step] = std::hypot(result.deviations[step], season_deviation);
  }
  return result;
}

}  // namespace ainode::classical
