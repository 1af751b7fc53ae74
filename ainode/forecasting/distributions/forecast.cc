#include "ainode/forecasting/distributions/forecast.h"

#include <cmath>

namespace ainode {

bool clip(Forecast& forecast, const Bounds& bounds, bool never_falls) {
  bool was_raised = false;
  const auto clip_line = [&](std::vector<double>& line) {
    Bounds now = bounds;
    for (double& value : line) {
      was_raised = was_raised || value < now.lowest;
      value = now.clip(value);
      if (never_falls) now.lowest = std::fmax(now.lowest, value);
    }
  };
  clip_line(forecast.mean);
  for (std::vector<double>& line : forecast.quantiles) clip_line(line);
  return was_raised;
}

void drop_steps(Forecast& forecast, int64_t count) {
  forecast.mean.erase(forecast.mean.begin(), forecast.mean.begin() + count);
  for (std::vector<double>& line : forecast.quantiles)
    line.erase(line.begin(), line.begin() + count);
}

std::vector<double> pick_steps(std::vector<double> line, std::span<const int64_t> steps) {
  if (steps.empty()) return line;
  std::vector<double> picked;
  for (const int64_t step : steps) {
    if (step >= std::ssize(line)) break;
    picked.push_back(line[step]);
  }
  return picked;
}

Forecast average(std::vector<Forecast> forecasts) {
  Forecast& all = forecasts.front();
  for (size_t i = 1; i < forecasts.size(); ++i) {
    // A running average cannot overflow, and leaves a number that all agree on exactly as it is.
    const auto blend = [&](std::vector<double>& line, const std::vector<double>& other) {
      for (size_t step = 0; step < line.size(); ++step)
        line[step] = std::lerp(line[step], other[step], 1 / static_cast<double>(i + 1));
    };
    blend(all.mean, forecasts[i].mean);
    for (size_t level = 0; level < all.quantiles.size(); ++level)
      blend(all.quantiles[level], forecasts[i].quantiles[level]);
  }
  return std::move(all);
}

}  // namespace ainode
