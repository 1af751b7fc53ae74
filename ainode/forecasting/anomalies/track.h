#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "ainode/forecasting/anomalies/points.h"

namespace ainode {

// How many points the model's errors are remembered for. Each 64 of them cost a forecast, even if
// only the latest point is judged.
inline constexpr size_t kErrorMemory = 2048;
// The same for what needs no forecast.
inline constexpr size_t kValueMemory = 8192;

// The first point whose error counts for the block that starts at `begin`. The first forecasts of a
// series have too little history to be like the later ones.
inline size_t first_remembered_error(size_t begin) {
  return std::max(begin - std::min(begin, kErrorMemory), std::min<size_t>(begin / 4, 128));
}

// The points of a series, beside what was expected of each.
struct Track {
  explicit Track(Points given)
      : points(std::move(given)),
        forecasts(points.size(), NAN),
        profiles(forecasts),
        levels(forecasts),
        expected(forecasts) {}

  // The last `count` of them, or all if there are fewer.
  std::span<const double> values_before(size_t end, size_t count) const {
    return std::span(points.values).first(end).last(std::min(end, count));
  }
  double deviation(size_t index) const { return points.values[index] - expected[index]; }

  Points points;
  // These three are the guesses at each point that are known before it. One is missing where it
  // cannot be made, or has not been needed.
  // The model's median.
  std::vector<double> forecasts;
  // The value at the same time on earlier days.
  std::vector<double> profiles;
  // The median of the last few hundred values before the point's block.
  std::vector<double> levels;
  // The guess that a point has been judged by.
  std::vector<double> expected;
};

}  // namespace ainode
