#include "ainode/forecasting/distributions/effects.h"

#include <bit>
#include <cmath>

namespace ainode {
namespace {

constexpr size_t kMostExactCovariates = 4;

// Bit i of a scenario's index says that covariate i is at its baseline.
std::vector<double> shapley_values(size_t covariates, std::span<const double> forecasts) {
  const auto count = static_cast<double>(covariates);
  std::vector<double> effects(covariates);
  for (size_t without = 1; without < forecasts.size(); ++without) {
    const double absent = std::popcount(without);
    const double share_of_orders =
        std::tgamma(absent) * std::tgamma(count - absent + 1) / std::tgamma(count + 1);
    for (size_t i = 0; i < covariates; ++i) {
      const size_t with = without & ~(size_t{1} << i);
      effects[i] += share_of_orders * (forecasts[with] - forecasts[without]);
    }
  }
  return effects;
}

// Between the first and the last scenario, each covariate has two: all but it, and it alone.
std::vector<double> first_and_last_gains(size_t covariates, std::span<const double> forecasts) {
  std::vector<double> effects(covariates);
  std::vector<double> interactions(covariates);
  double rest = forecasts.front() - forecasts.back();
  double all_interactions = 0;
  for (size_t i = 0; i < covariates; ++i) {
    const double last = forecasts.front() - forecasts[1 + 2 * i];
    const double first = forecasts[2 + 2 * i] - forecasts.back();
    rest -= effects[i] = (first + last) / 2;
    all_interactions += interactions[i] = std::abs(first - last);
  }
  // What is left comes from covariates that act together.
  for (size_t i = 0; i < covariates; ++i) {
    effects[i] += rest * (all_interactions > 0 ? interactions[i] / all_interactions
                                               : 1 / static_cast<double>(covariates));
  }
  return effects;
}

}  // namespace

std::vector<Scenario> scenarios_for(size_t covariates) {
  std::vector<Scenario> all;
  if (covariates <= kMostExactCovariates) {
    for (size_t bits = 0; bits < size_t{1} << covariates; ++bits) {
      Scenario& scenario = all.emplace_back(covariates);
      for (size_t i = 0; i < covariates; ++i) scenario[i] = (bits >> i & 1) != 0;
    }
    return all;
  }
  all.emplace_back(covariates, false);
  for (size_t i = 0; i < covariates; ++i) {
    all.emplace_back(covariates, false)[i] = true;
    all.emplace_back(covariates, true)[i] = false;
  }
  all.emplace_back(covariates, true);
  return all;
}

std::vector<double> split_among(size_t covariates, std::span<const double> forecasts) {
  return covariates <= kMostExactCovariates ? shapley_values(covariates, forecasts)
                                            : first_and_last_gains(covariates, forecasts);
}

}  // namespace ainode
