#pragma once

#include <span>
#include <vector>

// Splits the distance from a baseline forecast to the real one among the covariates.
namespace ainode {

// For each covariate, whether it is at its baseline and not at its real values.
using Scenario = std::vector<bool>;

// Those that have to be forecast. The first is the real one, and the last has every covariate at
// its baseline.
std::vector<Scenario> scenarios_for(size_t covariates);

// The effect of each covariate at one step, given the forecast of each of those scenarios. The
// effects add up to the first forecast less the last.
//
// For up to four covariates they are Shapley values: the mean of what a covariate adds, over all
// orders of adding them. For more, they are the mean of what it adds first and what it adds last,
// which is the same unless three or more covariates act together.
std::vector<double> split_among(size_t covariates, std::span<const double> forecasts);

}  // namespace ainode
