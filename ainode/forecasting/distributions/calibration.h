#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ainode/forecasting/distributions/forecast.h"

// The first three levels of each Forecast here are the median and the two edges of its band.
namespace ainode {

// How far the actual values of some backtests lay from their medians, where the edge of the band on
// that side is 1.
class BandScores {
 public:
  // `actual` is of the first steps, and has NaN for each that is not known.
  void add(const Forecast& forecast, std::span<const double> actual);
  void add(const BandScores& other);

  int64_t count() const { return std::ssize(scores_); }
  // The factor by which the bands should be stretched to hold the share `level` of further values.
  // The fewer scores there are, the nearer it stays to `expected`.
  double factor_for(double level, double expected = 1) const;

 private:
  std::vector<double> scores_;
  int64_t windows_ = 0;
  // That any window has scored.
  size_t fewest_steps_ = SIZE_MAX;
};

// Multiplies the distance of every quantile from its median by `factor`.
void stretch(Forecast& forecast, double factor);

}  // namespace ainode
