#pragma once

#include <span>
#include <vector>

#include "ainode/forecasting/distributions/forecast.h"

namespace ainode {

// Of the standard normal distribution.
double normal_quantile(double level);
double normal_density(double z);
// The share that lies above `z`.
double normal_tail(double z);

// Sorts each step's numbers, so that no two lines cross. `lines` is [line][step].
void sort_lines(std::span<double> lines, size_t steps);

// The wanted levels that lie beyond the model's ascending ones, each once and in order.
std::vector<double> levels_beyond(std::span<const double> model_levels,
                                  std::vector<double> wanted_levels);

// Reads any quantile, and the mean, off distributions that are given by a model's own quantiles.
// Those come as sorted lines: [model level][step].
//
// Between the model's levels the quantile function is linear. Beyond the outermost ones it has the
// tails of a normal distribution through the median and that outermost quantile.
class QuantileReader {
 public:
  // `model_levels` ascend and lie on both sides of 0.5. All levels are strictly between 0 and 1.
  QuantileReader(std::vector<double> model_levels, std::span<const double> wanted_levels);

  // At the wanted levels.
  Forecast read(std::span<const double> lines) const;

  // Of each step, once all that lies beyond a bound is moved onto that bound. The wanted levels
  // ascend, and stand for equally likely outcomes. `means` are the exact ones without bounds.
  std::vector<Moments> moments_within(std::span<const double> lines, std::span<const double> means,
                                      const Bounds& bounds) const;

  // Whether, at every step, the wanted levels keep to the bounds and span at most `range`.
  bool lie_within(std::span<const double> lines, const Bounds& bounds, double range) const;

 private:
  struct Wanted {
    // Its distance beyond the outermost quantile, as a multiple of that one's from the median.
    double beyond = 0;
    // It lies this share of the way from the model's level of that index to the next.
    size_t below = 0;
    double share = 0;
  };

  // Wanted levels that follow each other on one straight piece of the quantile function. Their
  // values' sum and squares follow from the first and the last of them.
  struct Piece {
    Wanted first;
    Wanted last;
    // How far along each lies, from 0 to 1; and the sum of those, and of their squares.
    std::vector<double> places;
    double sum = 0;
    double squares = 0;
  };

  void find_pieces();
  Wanted locate(double level) const;
  // `medians` may be empty for a level that is not beyond the model's.
  std::vector<double> read_line(std::span<const double> lines, const Wanted& wanted,
                                std::span<const double> medians) const;

  std::vector<double> model_levels_;
  std::vector<Wanted> wanted_;
  std::vector<Piece> pieces_;
  Wanted median_;
  // What each of the model's quantiles adds to the mean, for each unit that it is from the median.
  std::vector<double> mean_weights_;
};

}  // namespace ainode
