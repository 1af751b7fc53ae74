#pragma once

#include <cstdint>

#include "ainode/forecasting/distributions/forecast.h"
#include "ainode/forecasting/intermittent/demand_rate.h"

namespace ainode::intermittent {

// The distribution of one step's demand: a negative binomial, or a Poisson where the variance is no
// more than the mean.
struct Counts {
  // The least count that is exceeded with a probability of at most 1 - `level`.
  double quantile(double level) const;
  double chance_of_zero() const;
  // The mean of how far a count is above `limit`, which is at least 0. A lower count adds 0.
  double mean_excess(double limit) const;

  double mean = 0;
  // The variance over the mean.
  double dispersion = 1;
};

// The mean and the dispersion of `demand` itself, which has two values or more.
Counts counts_in(Demand demand);

// Has the mean of `method`, and the dispersion of `demand`, at each of `steps`. Its mean allows for
// `bounds`, but its quantiles are not yet clipped. Demand with fractions is counted in units of its
// smallest sale, or finer. `demand` has two values or more, no gap and nothing negative.
Forecast forecast(const Method& method, Demand demand, std::span<const double> levels,
                  const Bounds& bounds, int64_t steps);

// The distribution of the demand in steps 1 to n, for each n. Each step has its entry of `means`,
// and the dispersion of `demand`, which is as for `forecast`. Any two have that `correlation`.
Forecast running_totals(Demand demand, std::span<const double> means,
                        std::span<const double> levels, double correlation);

}  // namespace ainode::intermittent
