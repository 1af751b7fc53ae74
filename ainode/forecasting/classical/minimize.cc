#include "ainode/forecasting/classical/minimize.h"

#include <nlopt.h>

#include <cmath>
#include <memory>
#include <new>

namespace ainode::classical {
namespace {

struct Search {
  const std::function<double(Values)>& deviance;
  Minimum best;
};

double evaluate(unsigned count, const double* point, double* /*gradient*/, void* data) {
  Search& search = *static_cast<Search*>(data);
  const double value = search.deviance({point, count});
  // BOBYQA fits a parabola through the values, so a bad one has to be moderate.
  constexpr double kMostExcess = 1000;
  if (!std::isfinite(value)) return search.best.value + kMostExcess;
  if (value < search.best.value) {
    search.best.point.assign(point, point + count);
    search.best.value = value;
  }
  return value;
}

}  // namespace

Minimum minimize(const std::function<double(Values)>& deviance,
                 const std::vector<Parameter>& parameters) {
  const auto each = [&](double Parameter::* field) {
    std::vector<double> values;
    values.reserve(parameters.size());
    for (const Parameter& parameter : parameters) values.push_back(parameter.*field);
    return values;
  };
  std::vector<double> point = each(&Parameter::start);
  Search search{deviance, {point, deviance(point)}};
  if (!std::isfinite(search.best.value)) return {point, HUGE_VAL};
  if (parameters.empty()) return search.best;

  const std::unique_ptr<nlopt_opt_s, decltype(&nlopt_destroy)> optimizer(
      nlopt_create(NLOPT_LN_BOBYQA, parameters.size()), nlopt_destroy);
  if (!optimizer) throw std::bad_alloc();
  std::vector<double> tolerances = each(&Parameter::step);
  nlopt_set_initial_step(optimizer.get(), tolerances.data());
  for (double& tolerance : tolerances) tolerance *= 0.01;
  nlopt_set_xtol_abs(optimizer.get(), tolerances.data());
  nlopt_set_lower_bounds(optimizer.get(), each(&Parameter::lowest).data());
  nlopt_set_upper_bounds(optimizer.get(), each(&Parameter::highest).data());
  nlopt_set_maxeval(optimizer.get(), static_cast<int>(40 * parameters.size()));
  nlopt_set_min_objective(optimizer.get(), evaluate, &search);
  // However it ends, the best point seen stands.
  double ignored = 0;
  nlopt_optimize(optimizer.get(), point.data(), &ignored);
  return search.best;
}

}  // namespace ainode::classical
