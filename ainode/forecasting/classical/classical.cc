#include "ainode/forecasting/classical/classical.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "ainode/common/base/error.h"
#include "ainode/common/base/gaps.h"

namespace ainode::classical {
namespace {

struct Method {
  std::string_view name;
  NormalForecast (*run)(Values, int64_t, int64_t);
};

constexpr std::array kMethods = {Method{"ets", ets}, Method{"theta", theta}, Method{"arima", arima},
                                 Method{"stl", stl}};

}  // namespace

NormalForecast forecast(std::string_view method, Values history, int64_t season, int64_t horizon) {
  const auto* found = std::ranges::find(kMethods, method, &Method::name);
  AINODE_ASSERT(found != kMethods.end());
  const auto first = std::ranges::find_if(history, is_present);
  AINODE_ASSERT(first != history.end());
  const int64_t silent =
      std::ranges::find_if(std::views::reverse(history), is_present) - history.rbegin();
  std::vector<double> values(first, history.end() - silent);

  double lowest = *first;
  double highest = *first;
  for (const double value : values) {
    lowest = std::fmin(lowest, value);
    highest = std::fmax(highest, value);
  }
  if (lowest == highest) return {std::vector(horizon, lowest), std::vector(horizon, 0.0)};
  // By a power of two, which loses nothing, and keeps squares from overflowing or vanishing.
  const int exponent = std::ilogb(std::max(-lowest, highest)) + 1;
  for (double& value : values) value = std::ldexp(value, -exponent);

  NormalForecast result =
      found->run(values, std::ssize(values) >= 2 * season ? season : 1, silent + horizon);
  for (std::vector<double>* line : {&result.centres, &result.deviations}) {
    line->erase(line->begin(), line->begin() + silent);
    for (double& value : *line) value = std::ldexp(value, exponent);
  }
  return result;
}

}  // namespace ainode::classical
