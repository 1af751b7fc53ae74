#pragma once

#include <span>
#include <vector>

#include "ainode/forecasting/distributions/forecast.h"

namespace ainode {

// One model's forecast, and the weight that it has where it is just like the lead model's. Its
// first level is the median, and its last two are 0.1 and 0.9.
struct Opinion {
  enum class Kind : uint8_t {
    kOwnShape,
    // It is the lead model's too, from other input. Where the two disagree, it has missed
    // something.
    kVariant,
    // It is symmetric whatever the series is like, so only its centre and its width are used.
    kNormal,
  };

  Forecast forecast;
  double weight = 1;
  Kind kind = Kind::kOwnShape;
};

struct WeightedAverage {
  // Without the last two levels.
  Forecast forecast;
  // Of each opinion, as a mean over the steps. They add up to 1.
  std::vector<double> shares;
};

// Of the band between those last two levels, over all steps.
double mean_half_width(const Forecast& forecast);

// Averages level by level, with weights of its own for each step. The first opinion leads. Another
// counts for more the narrower its band is, and for less the further it is from the lead's median.
// So a model that does not see a peak or a pattern cannot flatten it.
WeightedAverage weighted_average(std::span<const Opinion> opinions);

}  // namespace ainode
