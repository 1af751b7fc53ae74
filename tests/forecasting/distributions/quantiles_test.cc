#include "ainode/forecasting/distributions/quantiles.h"

#include <gmock/gmock.h>

#include "ainode/forecasting/distributions/output_reader.h"

#include <random>
#include <set>

namespace ainode::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;

const std::vector<double> kLevels = {0.1, 0.5, 0.9};
// A standard normal distribution's quantiles at 0.9 and 0.975.
constexpr double kZ90 = 1.2815515655;
constexpr double kZ975 = 1.9599639845;

TEST(Quantiles, AreInterpolatedInTheOrderAsked) {
  const Forecast forecast =
      QuantileReader(kLevels, std::vector{0.7, 0.1, 0.3}).read(std::vector{0.0, 10.0, 30.0});
  EXPECT_THAT(forecast.quantiles, ElementsAre(ElementsAre(DoubleNear(20, 1e-12)), ElementsAre(0),
                                              ElementsAre(DoubleNear(5, 1e-12))));
}

TEST(Quantiles, ThatLieWithinARangeKeepTheirMeanAndHaveAtMostHalfOfItAsDeviation) {
  std::mt19937 random(1);
  std::normal_distribution<double> noise;
  const QuantileReader reader(kLevels, std::vector{0.01, 0.2, 0.4, 0.6, 0.8, 0.99});
  const Bounds bounds{-3, 4};
  int within = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    std::vector<double> lines = {noise(random), noise(random), noise(random)};
    sort_lines(lines, 1);
    if (!reader.lie_within(lines, bounds, 4)) continue;
    ++within;
    const std::vector<double> means = reader.read(lines).mean;
    const Moments moments = reader.moments_within(lines, means, bounds).at(0);
    ASSERT_EQ(moments.mean, means[0]);
    ASSERT_LE(moments.deviation, 2);
  }
  EXPECT_THAT(within, testing::AllOf(testing::Gt(100), testing::Lt(900)));
}

TEST(Quantiles, EachStepIsSortedByItselfForAnyNumberOfLines) {
  constexpr size_t kHorizon = 3;
  std::mt19937 random(1);
  for (size_t count = 1; count <= 70; ++count) {
    std::vector<double> lines(count * kHorizon);
    std::vector<std::multiset<double>> steps(kHorizon);
    for (size_t i = 0; i < lines.size(); ++i)
      steps[i % kHorizon].insert(lines[i] = static_cast<double>(random() % 50));
    sort_lines(lines, kHorizon);
    for (size_t i = 0; i < lines.size(); ++i) {
      std::multiset<double>& left = steps[i % kHorizon];
      ASSERT_EQ(lines[i], left.extract(left.begin()).value()) << count << " lines";
    }
  }
}

TEST(Quantiles, HaveNormalTails) {
  const QuantileReader reader(kLevels, std::vector{0.025, 0.975});
  const Forecast forecast = reader.read(std::vector{5 - kZ90, 5.0, 5 + kZ90});
  EXPECT_NEAR(forecast.mean[0], 5, 1e-9);
  EXPECT_NEAR(forecast.quantiles[0][0], 5 - kZ975, 1e-8);
  EXPECT_NEAR(forecast.quantiles[1][0], 5 + kZ975, 1e-8);
  EXPECT_THAT(levels_beyond(kLevels, {0.975, 0.5, 0.025, 0.975}), ElementsAre(0.025, 0.975));
}

TEST(Quantiles, AMissingSideMirrorsTheKnownOneAndIsNoted) {
  // Each model's quantiles are those of a normal distribution about 5, and at the next step
  // about 7.
  for (const auto& [own, note] : std::vector<std::pair<std::vector<double>, std::string>>{
           {{0.5, 0.9}, "(0.5 to 0.9): 0.1, 0.975"},
           {{0.1, 0.5}, "(0.1 to 0.5): 0.9, 0.975"},
           {{0.7, 0.9, 0.975}, "(0.7 to 0.975): 0.1, 0.5"},
           {{0.1, 0.2}, "(0.1 to 0.2): 0.5, 0.9, 0.975"}}) {
    SCOPED_TRACE(note);
    const OutputReader reader = OutputReader::of_quantiles({0.5, 0.1, 0.9, 0.975}, own);
    EXPECT_EQ(reader.extrapolation_note(), "extrapolated beyond the model's quantiles " + note);
    std::vector<double> output;
    for (const double level : own)
      output.insert(output.end(), {5 + normal_quantile(level), 7 + 2 * normal_quantile(level)});
    std::vector<std::string> notes;
    const Forecast forecast = reader.read(output, 2, {}, notes).value();
    const auto near = [](double z) {
      return testing::Pointwise(testing::DoubleNear(1e-8), {5 + z, 7 + 2 * z});
    };
    EXPECT_THAT(forecast.mean, near(0));
    EXPECT_THAT(forecast.quantiles, ElementsAre(near(0), near(-kZ90), near(kZ90), near(kZ975)));
  }
}

TEST(Quantiles, TheMeanOfASlowSellerIsAboveItsMedian) {
  EXPECT_GT(QuantileReader(kLevels, {}).read(std::vector{0.0, 0.0, 4.0}).mean[0], 1);
}

TEST(Quantiles, WhatLiesBeyondABoundCountsAsOnIt) {
  // Two steps, whose outcomes are -3, 0, 3 and 1, 2, 6.
  const std::vector<double> lines = {-3, 1, 0, 2, 3, 6};
  const std::vector<Moments> moments =
      QuantileReader(kLevels, kLevels).moments_within(lines, std::vector{0.0, 2.5}, {.lowest = 0});
  EXPECT_NEAR(moments[0].mean, 1, 1e-12);
  EXPECT_NEAR(moments[0].deviation, std::sqrt(2.0), 1e-12);
  EXPECT_EQ(moments[1].mean, 2.5);
}

TEST(Quantiles, RoundingDoesNotMakeALevelExtrapolated) {
  EXPECT_THAT(levels_beyond(kLevels, {(1 - 0.8) / 2, 0.9F}), ElementsAre());
  EXPECT_EQ(levels_beyond(std::vector{0.5, 0.9}, {(1 - 0.8) / 2, 0.1}).size(), 1);
}

}  // namespace
}  // namespace ainode::test
