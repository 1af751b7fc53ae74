#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ainode/forecasting/distributions/bounds.h"

namespace ainode {

// The distribution of each step of a horizon, whatever made it: a model, a baseline, or an average
// of several. Whoever asks for a forecast chooses its levels.
struct Forecast {
  std::vector<double> mean;
  // [level][step]. NaN where the source gives only a point, or has too little history for a spread.
  std::vector<std::vector<double>> quantiles;
};

// Moves every number within `bounds`. With `never_falls`, no number is below that of the step
// before either. Returns whether any was raised.
bool clip(Forecast& forecast, const Bounds& bounds, bool never_falls);

// Drops the first `count` steps of each line.
void drop_steps(Forecast& forecast, int64_t count);

// The entries of `line` at `steps`, up to the first that it lacks. No steps stand for all.
std::vector<double> pick_steps(std::vector<double> line, std::span<const int64_t> steps);

// With equal weights, level by level. All have the same levels and steps, and there is one.
Forecast average(std::vector<Forecast> forecasts);

}  // namespace ainode
