#pragma once

#include <vector>

#include "ainode/forecasting/classical/arma.h"

namespace ainode::classical {

// The differences that make a series stationary: a seasonal one if its season is strong, then up to
// two plain ones while the KPSS test rejects a level at 5%.
struct Differencing {
  // `history` has no gaps.
  Differencing(Values history, int64_t season);

  std::vector<double> values;
  // What turns the history into them.
  Polynomial polynomial = {1};
  int count = 0;
};

}  // namespace ainode::classical
