#include "ainode/forecasting/intermittent/counts.h"

#include <algorithm>
#include <boost/math/distributions/negative_binomial.hpp>
#include <boost/math/distributions/poisson.hpp>
#include <cmath>
#include <numeric>

namespace ainode::intermittent {
namespace {

// Nearer to 1 than this, a dispersion makes no difference.
constexpr double kPoissonDispersion = 1 + 1e-6;
// The distribution functions get slow beyond this many units.
constexpr double kMostUnits = 1e6;

bool is_whole(Demand demand) {
  return std::ranges::all_of(demand, [](double value) { return value == std::floor(value); });
}

double unit_of(Demand demand) {
  const double finest = std::ranges::max(demand) / kMostUnits;
  if (is_whole(demand)) return std::max(std::ceil(finest), 1.0);
  const auto size_of_sale = [](double value) { return value > 0 ? value : HUGE_VAL; };
  return std::max(finest, std::ranges::min(demand, {}, size_of_sale));
}

// What `bounds` add to the mean, judged by evenly spread outcomes.
double shift_of_mean(const Counts& counts, double unit, const Bounds& bounds) {
  constexpr int kOutcomes = 200;
  if (bounds.lowest <= 0 && std::isinf(bounds.highest)) return 0;
  double shift = 0;
  for (int i = 0; i < kOutcomes; ++i) {
    const double outcome = unit * counts.quantile((i + 0.5) / kOutcomes);
    shift += (bounds.clip(outcome) - outcome) / kOutcomes;
  }
  return shift;
}

}  // namespace

double Counts::chance_of_zero() const {
  if (dispersion < kPoissonDispersion) return std::exp(-mean);
  return std::pow(dispersion, -mean / (dispersion - 1));
}

double Counts::quantile(double level) const {
  namespace policies = boost::math::policies;
  using Policy = policies::policy<policies::discrete_quantile<policies::integer_round_up>,
                                  policies::promote_double<false>>;
  if (level <= chance_of_zero()) return 0;
  if (dispersion < kPoissonDispersion)
    return boost::math::quantile(boost::math::poisson_distribution<double, Policy>(mean), level);
  return boost::math::quantile(boost::math::negative_binomial_distribution<double, Policy>(
                                   mean / (dispersion - 1), 1 / dispersion),
                               level);
}

Counts counts_in(Demand demand) {
  const auto count = static_cast<double>(demand.size());
  const double mean = std::reduce(demand.begin(), demand.end()) / count;
  double squares = 0;
  for (const double value : demand) squares += (value - mean) * (value - mean);
  return {mean, mean > 0 ? squares / (count - 1) / mean : 1};
}

Forecast forecast(const Method& method, Demand demand, std::span<const double> levels,
                  const Bounds& bounds, int64_t steps) {
  const double unit = unit_of(demand);
  std::vector<double> units(demand.size());
  std::ranges::transform(demand, units.begin(), [&](double value) { return value / unit; });
  Counts counts = counts_in(units);
  if (counts.mean > 0) counts.mean = method.rate_of(units);
  Forecast result{std::vector(steps, unit * counts.mean + shift_of_mean(counts, unit, bounds))};
  for (const double level : levels)
    result.quantiles.emplace_back(steps, unit * counts.quantile(level));
  return result;
}

}  // namespace ainode::intermittent
