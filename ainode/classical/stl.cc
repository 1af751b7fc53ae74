// The last season of an STL decomposition, on top of exponential smoothing of the rest.

#include "ainode/classical/seasons.h"

namespace ainode::classical {

NormalForecast stl(Values history, int64_t season, int64_t horizon) {
  if (season == 1) return ets(history, 1, horizon);
  const std::vector<double> seasonal =
      Decomposition(filled_seasonally(history, season), season).seasonal;
  std::vector<double> adjusted(history.begin(), history.end());
  for (size_t i = 0; i < adjusted.size(); ++i) adjusted[i] -= seasonal[i];
  NormalForecast result = forecast("ets", adjusted, 1, horizon);
  const Values last_season = Values(seasonal).last(season);
  for (int64_t step = 0; step < horizon; ++step) result.centres[step] += last_season[step % season];
  return result;
}

}  // namespace ainode::classical
