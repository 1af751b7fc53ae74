#pragma once

#include <vector>

#include "ainode/forecasting/classical/classical.h"

// Stationary processes: ar(B) y = ma(B) e, where B steps back and e is noise.
namespace ainode::classical {

// The coefficients of B^0, which is 1, B^1 and so on.
using Polynomial = std::vector<double>;

Polynomial multiply(const Polynomial& first, const Polynomial& second);
// In B^lag in place of B.
Polynomial spread(const Polynomial& polynomial, int64_t lag);
// The one with these partial autocorrelations. Within ±1 they make it stationary.
Polynomial from_partials(Values partials);
bool has_roots_beyond(Polynomial polynomial, double radius);

// What a unit of noise adds to y, at once and at each later step. `ar` need not be stationary.
std::vector<double> impulse_response(const Polynomial& ar, const Polynomial& ma, int64_t steps);

// The exact Gaussian likelihood, by a Kalman filter in Chandrasekhar's form: a step costs the
// model's order rather than its square.
struct ArmaFilter {
  ArmaFilter(const Polynomial& ar, const Polynomial& ma, Values values, int64_t horizon);

  // Minus twice the log-likelihood, but for a constant.
  double deviance = 0;
  // Each value's error, scaled to the size of the noise. Empty without a horizon.
  std::vector<double> noise;
  std::vector<double> forecast;
  // What not knowing the earlier noise exactly adds to a forecast's variance, as a multiple of
  // the noise's.
  double doubt = 0;
};

}  // namespace ainode::classical
