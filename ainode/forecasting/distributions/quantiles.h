#pragma once

#include <span>
#include <vector>

namespace ainode {

// Of the standard normal distribution.
double normal_quantile(double level);
double normal_density(double z);
// The share that lies above `z`.
double normal_tail(double z);

// Reads any quantile, and the mean, off a distribution given by a model's own quantiles.
//
// Between the model's levels the quantile function is linear. Beyond the outermost ones it has the
// tails of a normal distribution through the median and that outermost quantile.
class QuantileReader {
 public:
  // `model_levels` ascend and lie on both sides of 0.5. All levels are strictly between 0 and 1.
  QuantileReader(std::vector<double> model_levels, std::span<const double> wanted_levels);

  // The wanted levels that lie beyond the model's.
  std::vector<double> extrapolated_levels() const;

  // Sorts `quantiles`, which has one for each model level, so that no two results cross. Writes one
  // result for each wanted level, and returns the mean.
  double read(std::span<double> quantiles, std::span<double> results) const;

 private:
  struct Wanted {
    double level = 0;
    // Its distance beyond the outermost quantile, as a multiple of that one's from the median.
    double beyond = 0;
    // It lies this share of the way from the model's level of that index to the next.
    size_t below = 0;
    double share = 0;
  };

  std::vector<double> model_levels_;
  std::vector<Wanted> wanted_;
  // The same multiple for the mean of each tail.
  double low_tail_beyond_;
  double high_tail_beyond_;
};

}  // namespace ainode
