#pragma once

#include <span>

#include "ainode/forecasting/distributions/dependence.h"

namespace ainode {

// The distribution of the total of steps 1 to n, for each n. The levels of `steps` are `levels`,
// which begin with the median, and then those of a Shape. The result has only `levels`.
//
// Means add up, but quantiles do not. So it draws paths through the steps' distributions, tied
// together by a Gaussian copula, and adds up each path. Every call has the same draws.
Forecast running_totals(const Forecast& steps, std::span<const double> levels,
                        const Dependence& dependence);

}  // namespace ainode
