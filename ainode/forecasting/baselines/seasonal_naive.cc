#include "ainode/forecasting/baselines/seasonal_naive.h"

#include <algorithm>
#include <cmath>

#include "ainode/common/base/gaps.h"

namespace ainode {
namespace {

// A random walk for each point of the season.
struct Walks {
  // The index of each one's last value, or -1.
  std::vector<int64_t> last;
  // Of one move. NaN if none was seen.
  double deviation = NAN;
};

Walks follow_walks(std::span<const double> history, int64_t season) {
  // Moves are measured in this unit, lest their squares overflow or vanish.
  double unit = 0;
  for (const double value : history) unit = std::max(unit, std::abs(value));
  if (unit == 0) unit = 1;

  Walks walks{std::vector<int64_t>(season, -1)};
  double squares = 0;
  double moves = 0;
  for (int64_t i = 0; i < std::ssize(history); ++i) {
    if (!is_present(history[i])) continue;
    int64_t& last = walks.last[i % season];
    if (last >= 0) {
      const double move = (history[i] - history[last]) / unit;
      squares += move * move * static_cast<double>(season) / static_cast<double>(i - last);
      ++moves;
    }
    last = i;
  }
  if (moves > 0) walks.deviation = unit * std::sqrt(squares / moves);
  return walks;
}

}  // namespace

NormalForecast seasonal_naive(std::span<const double> history, int64_t season, int64_t horizon) {
  const Walks seasonal = follow_walks(history, season);
  // The plain walk stands in where the seasonal ones have seen no value or no move.
  const bool is_complete = is_present(seasonal.deviation) && std::ranges::min(seasonal.last) >= 0;
  const Walks plain = season == 1 || is_complete ? seasonal : follow_walks(history, 1);
  NormalForecast forecast;
  for (int64_t i = std::ssize(history); i < std::ssize(history) + horizon; ++i) {
    const int64_t in_season = seasonal.last[i % season];
    const int64_t from = in_season >= 0 ? in_season : plain.last.front();
    const auto steps = static_cast<double>(i - from);
    forecast.centres.push_back(history[from]);
    forecast.deviations.push_back(in_season >= 0 && is_present(seasonal.deviation)
                                      ? seasonal.deviation *
                                            std::sqrt(steps / static_cast<double>(season))
                                      : plain.deviation * std::sqrt(steps));
  }
  return forecast;
}

}  // namespace ainode
