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

std::vector<double> in_units(Demand demand, double unit) {
  std::vector<double> units(demand.size());
  std::ranges::transform(demand, units.begin(), [&](double value) { return value / unit; });
  return units;
}

double unit_of(Demand demand) {
  const double largest = std::ranges::max(demand);
  if (is_whole(demand)) return std::max(std::ceil(largest / kMostUnits), 1.0);
  const auto size_of_sale = [](double value) { return value > 0 ? value : HUGE_VAL; };
  const double smallest = std::ranges::min(demand, {}, size_of_sale);
  // In a unit above its dispersion, demand would vary less than any count can.
  const double dispersion = largest * counts_in(in_units(demand, largest)).dispersion;
  return std::max(largest / kMostUnits, std::min(smallest, dispersion));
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

double Counts::mean_excess(double limit) const {
  constexpr double kBeyondAll = 1e15;
  if (limit == 0 || mean == 0) return mean;
  if (limit > kBeyondAll) return 0;
  // The counts above `whole` add up to the mean, times the tail of a like distribution.
  const double whole = std::floor(limit);
  const auto tail = [&](double count, double more_size) {
    if (count < 0) return 1.0;
    if (dispersion < kPoissonDispersion) return boost::math::gamma_p(count + 1, mean);
    return boost::math::ibetac(mean / (dispersion - 1) + more_size, count + 1, 1 / dispersion);
  };
  return std::max(mean * tail(whole - 1, 1) - limit * tail(whole, 0), 0.0);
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
  const std::vector<double> units = in_units(demand, unit);
  Counts counts = counts_in(units);
  if (counts.mean > 0) counts.mean = method.rate_of(units);
  const double floor = std::max(bounds.lowest, 0.0);
  const double mean = floor + unit * (counts.mean_excess(floor / unit) -
                                      counts.mean_excess(std::max(bounds.highest, floor) / unit));
  Forecast result{std::vector(steps, mean)};
  for (const double level : levels)
    result.quantiles.emplace_back(steps, unit * counts.quantile(level));
  return result;
}

Forecast running_totals(Demand demand, std::span<const double> means,
                        std::span<const double> levels, double correlation) {
  const double finest_unit = unit_of(demand);
  const double dispersion =
      finest_unit * std::max(counts_in(in_units(demand, finest_unit)).dispersion, 1.0);
  Forecast totals{.quantiles = std::vector<std::vector<double>>(levels.size())};
  double mean = 0;
  double sum_of_roots = 0;
  for (const double of_a_step : means) {
    totals.mean.push_back(mean += of_a_step);
    sum_of_roots += std::sqrt(of_a_step);
    const double variance = dispersion * std::lerp(mean, sum_of_roots * sum_of_roots, correlation);
    const double unit =
        finest_unit *
        std::max(std::ceil(std::max(mean, std::sqrt(variance)) / finest_unit / kMostUnits), 1.0);
    const Counts total{mean / unit, mean > 0 ? variance / mean / unit : 1};
    for (size_t i = 0; i < levels.size(); ++i)
      totals.quantiles[i].push_back(unit * total.quantile(levels[i]));
  }
  return totals;
}

}  // namespace ainode::intermittent
