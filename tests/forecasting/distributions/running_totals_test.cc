#include "ainode/forecasting/distributions/running_totals.h"

#include <gmock/gmock.h>

#include <random>

#include "ainode/forecasting/distributions/quantiles.h"
#include "ainode/forecasting/distributions/shape.h"

namespace ainode::test {
namespace {

const std::vector<double> kMedianAndBand = {0.5, 0.1, 0.9};

// Each step is normal about 10, with a deviation of 1.
Forecast normal_steps(size_t steps) {
  Forecast forecast{std::vector<double>(steps, 10)};
  for (const std::span<const double> levels :
       {std::span<const double>(kMedianAndBand), std::span<const double>(Shape::levels())}) {
    for (const double level : levels)
      forecast.quantiles.emplace_back(steps, 10 + normal_quantile(level));
  }
  return forecast;
}

double deviation_at(const Forecast& totals, size_t step) {
  return (totals.quantiles[2][step] - totals.quantiles[1][step]) / 2 / normal_quantile(0.9);
}

TEST(RunningTotals, OfNormalStepsHaveTheVarianceThatTheirCorrelationGives) {
  for (const double correlation : {0.0, 0.2, 1.0}) {
    const Forecast totals =
        running_totals(normal_steps(600), kMedianAndBand, {correlation, correlation});
    for (const double count : {1, 2, 7, 28, 600}) {
      const auto step = static_cast<size_t>(count) - 1;
      EXPECT_NEAR(totals.quantiles[0][step], 10 * count, 1e-6);
      EXPECT_NEAR(deviation_at(totals, step) / std::sqrt(count * (1 + (count - 1) * correlation)),
                  1, 0.06)
          << count << " steps at " << correlation;
    }
  }
}

TEST(RunningTotals, NearStepsGoTogetherMoreThanFarOnes) {
  const Forecast totals = running_totals(normal_steps(30), kMedianAndBand, {0.3, 0.8});
  EXPECT_NEAR(deviation_at(totals, 1) / std::sqrt(2 * 1.8), 1, 0.06);
  EXPECT_NEAR(deviation_at(totals, 29) / std::sqrt(30 * (1 + 29 * 0.3)), 1, 0.06);
}

TEST(RunningTotals, AFarTailThatTheMeanLeavesOutDoesNotLiftThem) {
  Forecast steps = normal_steps(200);
  std::ranges::fill(steps.quantiles.back(), 1e4);
  EXPECT_NEAR(running_totals(steps, kMedianAndBand, {}).quantiles[0].back() / 2000, 1, 0.05);
}

TEST(RunningTotals, OfAPointForecastHaveNoBand) {
  Forecast steps = normal_steps(3);
  for (std::vector<double>& line : std::span(steps.quantiles).subspan(1))
    std::ranges::fill(line, NAN);
  const Forecast totals = running_totals(steps, kMedianAndBand, {});
  EXPECT_THAT(totals.quantiles[0], testing::ElementsAre(10, 20, 30));
  EXPECT_THAT(totals.quantiles[2], testing::Each(testing::IsNan()));
}

TEST(DependenceScores, FindThePartOfTheErrorsThatAWindowShares) {
  std::mt19937 random(1);
  std::normal_distribution<double> noise;
  DependenceScores scores;
  for (int window = 0; window < 2000; ++window) {
    const double shared = noise(random);
    std::vector<double> actual(6, NAN);
    for (const int step : {0, 1, 2, 4, 5}) actual[step] = 10 + 0.6 * shared + 0.8 * noise(random);
    scores.add(normal_steps(6), actual, 0);
  }
  EXPECT_NEAR(scores.estimate(0).overall, 0.36, 0.03);
  EXPECT_NEAR(scores.estimate(0).adjacent, 0.36, 0.03);
  EXPECT_NEAR(scores.estimate(1).overall, 0.36 + 0.064, 0.03);
}

}  // namespace
}  // namespace ainode::test
