#include "ainode/forecasting/distributions/quantiles.h"

#include <gmock/gmock.h>

namespace ainode::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;

const std::vector<double> kLevels = {0.1, 0.5, 0.9};
// A standard normal distribution's quantiles at 0.9 and 0.975.
constexpr double kZ90 = 1.2815515655;
constexpr double kZ975 = 1.9599639845;

TEST(Quantiles, AreSortedThenInterpolatedInTheOrderAsked) {
  std::vector<double> crossed = {10, 0, 30};
  std::vector<double> results(3);
  QuantileReader(kLevels, std::vector{0.7, 0.1, 0.3}).read(crossed, results);
  EXPECT_THAT(results, ElementsAre(DoubleNear(20, 1e-12), 0, DoubleNear(5, 1e-12)));
}

TEST(Quantiles, HaveNormalTails) {
  const QuantileReader reader(kLevels, std::vector{0.025, 0.975});
  std::vector<double> normal = {5 - kZ90, 5, 5 + kZ90};
  std::vector<double> results(2);
  EXPECT_NEAR(reader.read(normal, results), 5, 1e-9);
  EXPECT_THAT(results, ElementsAre(DoubleNear(5 - kZ975, 1e-8), DoubleNear(5 + kZ975, 1e-8)));
  EXPECT_THAT(reader.extrapolated_levels(), ElementsAre(0.025, 0.975));
}

TEST(Quantiles, TheMeanOfASlowSellerIsAboveItsMedian) {
  std::vector<double> mostly_zero = {0, 0, 4};
  EXPECT_GT(QuantileReader(kLevels, {}).read(mostly_zero, {}), 1);
}

TEST(Quantiles, RoundingDoesNotMakeALevelExtrapolated) {
  EXPECT_THAT(
      QuantileReader(kLevels, std::vector<double>{(1 - 0.8) / 2, 0.9F}).extrapolated_levels(),
      ElementsAre());
}

}  // namespace
}  // namespace ainode::test
