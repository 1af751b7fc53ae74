#include "ainode/forecasting/distributions/weighted_average.h"

#include <gmock/gmock.h>

namespace ainode {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;

// Its 80% band reaches `reach` to each side of `medians`.
Opinion opinion_of(const std::vector<double>& medians, double reach, double weight = 1) {
  Forecast forecast{medians, {medians, medians, medians}};
  for (size_t step = 0; step < medians.size(); ++step) {
    forecast.quantiles[1][step] -= reach;
    forecast.quantiles[2][step] += reach;
  }
  return {forecast, weight};
}

TEST(WeightedAverage, ABandTwiceAsWideCountsHalf) {
  const WeightedAverage result =
      weighted_average(std::array{opinion_of({5}, 1), opinion_of({5}, 2), opinion_of({5}, 1, 0.5)});
  EXPECT_THAT(result.shares,
              ElementsAre(DoubleNear(0.5, 1e-3), DoubleNear(0.25, 1e-3), DoubleNear(0.25, 1e-3)));
  EXPECT_THAT(result.forecast.quantiles, ElementsAre(ElementsAre(5)));
}

TEST(WeightedAverage, AModelThatMissesAPeakDoesNotFlattenIt) {
  const Forecast result =
      weighted_average(std::array{opinion_of({10, 30}, 2), opinion_of({11, 11}, 2)}).forecast;
  EXPECT_THAT(result.mean, ElementsAre(DoubleNear(10.5, 0.05), DoubleNear(30, 0.01)));
}

TEST(WeightedAverage, ANormalBandTakesTheLeadsSkew) {
  const Opinion lead{{{12}, {{10}, {16}, {8}, {16}}}};
  const Opinion normal{{{10}, {{10}, {14}, {6}, {14}}}, 1, Opinion::Kind::kNormal};
  const Forecast result = weighted_average(std::array{lead, normal}).forecast;
  EXPECT_THAT(result.quantiles, ElementsAre(ElementsAre(10), ElementsAre(16)));
  EXPECT_THAT(result.mean, ElementsAre(11));
}

TEST(WeightedAverage, OddBandsAndHugeValuesGiveNumbers) {
  for (const double reach : {0.0, double{NAN}}) {
    EXPECT_THAT(
        weighted_average(std::array{opinion_of({3}, reach), opinion_of({4}, 1)}).forecast.mean,
        ElementsAre(3));
  }
  const auto huge = std::array{opinion_of({1e307}, 1.6e308), opinion_of({-1e307}, 1.6e308)};
  EXPECT_THAT(weighted_average(huge).forecast.mean, ElementsAre(DoubleNear(0, 1e305)));
}

}  // namespace
}  // namespace ainode
