#include "ainode/forecasting/distributions/effects.h"

#include <gmock/gmock.h>

#include <functional>

namespace ainode::test {
namespace {

// `model` gets 1 for each covariate that has its real values, and 0 for one at its baseline.
std::vector<double> effects_in(size_t covariates,
                               const std::function<double(const std::vector<double>&)>& model) {
  std::vector<double> forecasts;
  for (const Scenario& scenario : scenarios_for(covariates)) {
    std::vector<double> inputs;
    for (const bool is_at_baseline : scenario) inputs.push_back(is_at_baseline ? 0 : 1);
    forecasts.push_back(model(inputs));
  }
  return split_among(covariates, forecasts);
}

TEST(Effects, CovariatesThatActTogetherShareWhatTheyAddEqually) {
  for (const size_t count : {4, 9}) {
    std::vector<double> expected = {5 + 3 + 4, 3 + 4, -2 + 4};
    expected.resize(count);
    const auto model = [](const std::vector<double>& x) {
      return 100 + 5 * x[0] - 2 * x[2] + 6 * x[0] * x[1] + 12 * x[0] * x[1] * x[2];
    };
    // Beyond four covariates, what three add together is split only roughly.
    const std::vector<double> effects = effects_in(count, model);
    EXPECT_THAT(effects,
                testing::Pointwise(testing::DoubleNear(count == 4 ? 1e-9 : 0.5), expected));
    EXPECT_NEAR(effects[0] + effects[1] + effects[2], 21, 1e-9);
  }
}

TEST(Effects, ManyCovariatesCostTwoForecastsEach) { EXPECT_EQ(scenarios_for(100).size(), 202); }

}  // namespace
}  // namespace ainode::test
