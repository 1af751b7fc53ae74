#include "ainode/forecasting/distributions/weighted_average.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace ainode {
namespace {

// Halves cannot overflow.
double half_width(const Forecast& forecast, size_t step) {
  const auto band = std::span(forecast.quantiles).last(2);
  return band[1][step] / 2 - band[0][step] / 2;
}

// `least_width` is added to each half width, since another's band may have none.
double weight_at(const Opinion& other, const Forecast& lead, size_t step, double least_width) {
  // A band far narrower than the lead's is more likely overconfident than right.
  constexpr double kMostSharpness = 4;
  constexpr double kDoubtOfVariant = 2.8;
  // The lead is certain, as at a time that is closed.
  if (half_width(lead, step) == 0) return 0;
  const double lead_width = half_width(lead, step) + least_width;
  const double sharpness = lead_width / (half_width(other.forecast, step) + least_width);
  const double widths_apart =
      std::abs(other.forecast.quantiles[0][step] / 2 - lead.quantiles[0][step] / 2) / lead_width;
  const double weight =
      other.weight * std::min(sharpness, kMostSharpness) *
      std::exp(-widths_apart *
               (widths_apart / 2 + (other.kind == Opinion::Kind::kVariant ? kDoubtOfVariant : 0)));
  // A forecast with no band at all gives nothing to go by.
  return std::isnan(weight) ? 0 : weight;
}

double quantile_at(const Opinion& other, const Forecast& lead, size_t level, size_t step) {
  const std::vector<std::vector<double>>& own = other.forecast.quantiles;
  // A band that is far narrower is too unlike to lend its shape.
  constexpr double kMostWidening = 10;
  const double widening = half_width(other.forecast, step) / half_width(lead, step);
  const bool borrows_shape = other.kind == Opinion::Kind::kNormal && widening < kMostWidening;
  if (!borrows_shape) return own[level][step];
  return std::clamp(
      own[0][step] + widening * (lead.quantiles[level][step] - lead.quantiles[0][step]), -DBL_MAX,
      DBL_MAX);
}

}  // namespace

double mean_half_width(const Forecast& forecast) {
  const size_t steps = forecast.mean.size();
  double mean = 0;
  for (size_t step = 0; step < steps; ++step)
    mean += half_width(forecast, step) / static_cast<double>(steps);
  return mean;
}

WeightedAverage weighted_average(std::span<const Opinion> opinions) {
  const Forecast& lead = opinions.front().forecast;
  const size_t steps = lead.mean.size();
  const double least_width = mean_half_width(lead) / 1000;

  WeightedAverage result{lead, std::vector<double>(opinions.size())};
  Forecast& all = result.forecast;
  all.quantiles.resize(all.quantiles.size() - 2);
  std::vector<double> weights(opinions.size(), opinions.front().weight);
  for (size_t step = 0; step < steps; ++step) {
    double total = weights.front();
    for (size_t i = 1; i < opinions.size(); ++i) {
      weights[i] = weight_at(opinions[i], lead, step, least_width);
      if (weights[i] == 0) continue;
      total += weights[i];
      // A running average cannot overflow, and leaves a number that all agree on exactly as it is.
      const double share = weights[i] / total;
      all.mean[step] = std::lerp(all.mean[step], opinions[i].forecast.mean[step], share);
      for (size_t level = 0; level < all.quantiles.size(); ++level) {
        double& quantile = all.quantiles[level][step];
        quantile = std::lerp(quantile, quantile_at(opinions[i], lead, level, step), share);
      }
    }
    for (size_t i = 0; i < opinions.size(); ++i)
      result.shares[i] += weights[i] / total / static_cast<double>(steps);
  }
  return result;
}

}  // namespace ainode
