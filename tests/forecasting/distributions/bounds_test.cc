#include "ainode/forecasting/distributions/bounds.h"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "ainode/forecasting/distributions/quantiles.h"

namespace ainode::test {
namespace {

TEST(Bounds, TheMeanOfABoundedNormalIsThatOfItsClippedOutcomes) {
  constexpr int kOutcomes = 2000;
  constexpr double kDeviation = 4;
  std::vector<double> offsets(kOutcomes);
  for (int i = 0; i < kOutcomes; ++i)
    offsets[i] = kDeviation * normal_quantile((i + 0.5) / kOutcomes);

  for (const Bounds bounds : {Bounds{}, Bounds{.lowest = 0}, Bounds{.highest = 3}, Bounds{0, 3}}) {
    for (const double centre : {-30.0, -5.0, 0.0, 1.0, 3.0, 9.0, 30.0}) {
      double mean = 0;
      for (const double offset : offsets) mean += bounds.clip(centre + offset) / kOutcomes;
      EXPECT_NEAR(normal_mean_within(centre, kDeviation, bounds), mean, 0.002)
          << centre << " within " << bounds.lowest << " to " << bounds.highest;
    }
  }
}

TEST(Bounds, ANormalWithNoSpreadHasItsClippedCentreAsItsMean) {
  for (const double deviation : {0.0, double{NAN}}) {
    EXPECT_EQ(normal_mean_within(-2, deviation, {0, 3}), 0);
    EXPECT_EQ(normal_mean_within(0, deviation, {0, 3}), 0);
    EXPECT_EQ(normal_mean_within(2, deviation, {0, 3}), 2);
  }
}

}  // namespace
}  // namespace ainode::test
