#pragma once

#include <functional>
#include <vector>

#include "ainode/forecasting/classical/classical.h"

namespace ainode::classical {

struct Parameter {
  double start = 0;
  double lowest = 0;
  double highest = 0;
  // A change that matters, but not wildly. At most half of the range.
  double step = 0;
};

struct Minimum {
  std::vector<double> point;
  double value = 0;
};

// A local minimum, no worse than the start. `deviance` is on the scale of a log-likelihood, which
// says when to stop; it may be NaN or infinite where the parameters make no sense.
Minimum minimize(const std::function<double(Values)>& deviance,
                 const std::vector<Parameter>& parameters);

}  // namespace ainode::classical
