#pragma once

#include <span>
#include <vector>

#include "ainode/forecasting/distributions/forecast.h"

namespace ainode {

// One model's forecast, and the weight that it has where it is just like the lead model's. Its
// first level is the median, and its last two are 0.1 and 0.9.
struct Opinion {
  Forecast forecast;
  double weight = 1;
  // It is the lead model's too, from other input. Where the two disagree, it has missed something.
  bool is_variant = false;
};

struct WeightedAverage {
  // Without the last two levels.
  Forecast forecast;
  // Of each opinion, as a mean over the steps. They add up to 1.
  std::vector<double> shares;
};

// Averages level by level, with weights of its own for each step. The first opinion leads. Another
// counts for more the narrower its band is, and for less the further it is from the lead's median.
// So a model that does not see a peak or a pattern cannot flatten it.
WeightedAverage weighted_average(std::span<const Opinion> opinions);

}  // namespace ainode
