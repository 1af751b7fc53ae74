#include <gmock/gmock.h>

#include <functional>
#include <random>

#include "ainode/forecasting/intermittent/counts.h"
#include "ainode/forecasting/intermittent/slow_seller.h"

namespace ainode::intermittent {
namespace {

using testing::ElementsAre;

constexpr std::array kLevels = {0.05, 0.5, 0.8, 0.95, 0.999};

// Of statsforecast 2.1.1's CrostonClassic, TSB(0.1, 0.1), ADIDA and IMAPA.
TEST(IntermittentDemand, RatesAreThoseOfStatsforecast) {
  const std::vector<std::pair<std::vector<double>, std::array<double, 4>>> cases = {
      {{0, 0, 3, 0, 1, 0, 0, 0, 5, 0, 2, 0, 0, 1, 0, 0, 0, 0, 4, 0},
       {0.91277, 0.71492, 1.11775, 0.86749}},
      {{1, 0, 2, 1, 0, 1, 1, 0, 0, 2, 1, 1, 0, 1}, {0.82853, 0.81905, 0.68288, 0.75535}},
      {{0, 0, 0, 0, 0, 0, 0, 0, 0, 7, 0, 0, 0}, {0.7, 0.5103, 0.7, 0.52514}},
      // The mean interval is 2.5.
      {{2, 0, 0, 0, 1, 0, 0, 6, 0, 3, 0, 0, 0, 0, 0, 0, 0}, {1.56205, 0.71398, 0.38019, 0.41475}}};
  for (const auto& [demand, rates] : cases) {
    for (size_t i = 0; i < kMethods.size(); ++i)
      EXPECT_NEAR(kMethods[i].rate_of(demand), rates[i], 2e-4) << kMethods[i].name;
  }
}

TEST(IntermittentDemand, QuantilesAreThoseOfScipy) {
  const auto quantiles_of = [](const Counts& counts) {
    std::vector<double> quantiles(kLevels.size());
    std::ranges::transform(kLevels, quantiles.begin(), std::bind_front(&Counts::quantile, counts));
    return quantiles;
  };
  EXPECT_THAT(quantiles_of({0.8, 2.5}), ElementsAre(0, 0, 1, 4, 11));
  EXPECT_THAT(quantiles_of({40, 9}), ElementsAre(14, 37, 55, 75, 123));
  EXPECT_THAT(quantiles_of({1.5, 0.6}), ElementsAre(0, 1, 2, 4, 6));
  EXPECT_THAT(quantiles_of({3000, 1}), ElementsAre(2910, 3000, 3046, 3090, 3171));
}

TEST(IntermittentDemand, FractionsAreCountedInTheSmallestSale) {
  const std::vector<double> units = {0, 2, 0, 0, 1, 0, 4, 0, 0, 1};
  std::vector<double> kilos = units;
  for (double& value : kilos) value *= 0.25;
  const Forecast counted = forecast(kMethods[3], units, kLevels, {}, 1);
  const Forecast weighed = forecast(kMethods[3], kilos, kLevels, {}, 1);
  EXPECT_EQ(weighed.mean[0], 0.25 * counted.mean[0]);
  EXPECT_EQ(weighed.quantiles[3][0], 0.25 * counted.quantiles[3][0]);
}

TEST(IntermittentDemand, SteadyFractionsGetANarrowBand) {
  const Forecast result =
      forecast(kMethods[0], std::array{100.5, 101.4, 100.9, 101.1}, kLevels, {}, 1);
  EXPECT_THAT(result.quantiles, testing::Each(ElementsAre(testing::DoubleNear(101, 2))));
}

TEST(IntermittentDemand, TheMeanAllowsForACeiling) {
  const std::vector<double> ones(20, 1);
  // A Poisson count with a mean of 1 is above 0 with that chance.
  EXPECT_NEAR(forecast(kMethods[1], ones, kLevels, {0, 1}, 1).mean[0], 1 - std::exp(-1), 1e-12);
  // This mean comes from huge, rare outcomes, and six in ten are 0.
  std::vector<double> one_huge(100, 0);
  one_huge[3] = 1e6;
  one_huge[90] = 1;
  EXPECT_LT(forecast(kMethods[1], one_huge, kLevels, {0, 5}, 1).mean[0], 5 * 0.4);
  const std::vector<double> demand = {0, 2, 0, 0, 1, 0, 4, 0, 0, 1};
  EXPECT_NEAR(forecast(kMethods[3], demand, kLevels, {0, 1e4}, 1).mean[0], imapa(demand), 1e-12);
}

TEST(IntermittentDemand, AnyDemandGivesOrderedNumbers) {
  constexpr std::array kFarLevels = {1e-12, 0.1, 0.5, 0.9, 1 - 1e-12};
  std::mt19937 random(1);
  for (int trial = 0; trial < 3000; ++trial) {
    const std::array scales = {1.0, 0.3, 1e-300, 1e5, 1e15, 1e300};
    std::vector<double> demand(3 + random() % (trial % 50 == 0 ? 3000 : 40));
    const size_t rarity = 1 + random() % 30;
    for (double& value : demand) {
      const double size = trial % 5 == 0 ? 1000 + random() % 2 : std::pow(4, random() % 6);
      value = random() % rarity == 0 ? scales[trial % scales.size()] * size : 0;
    }
    if (trial % 7 == 0) std::ranges::fill(std::span(demand).subspan(2), 0);
    const Forecast result = forecast(kMethods[random() % 4], demand, kFarLevels,
                                     {0, trial % 3 == 0 ? std::pow(10, trial % 19) : HUGE_VAL}, 1);
    ASSERT_TRUE(std::isfinite(result.mean[0]) && result.mean[0] >= 0) << trial;
    ASSERT_TRUE(std::ranges::is_sorted(result.quantiles)) << trial;
    ASSERT_TRUE(result.quantiles.front()[0] >= 0 && std::isfinite(result.quantiles.back()[0]));
  }
}

// The share of 200 series of Poisson counts that are taken for slow sellers.
double share_of_slow(size_t steps, int64_t season, const std::function<double(size_t)>& rate_at) {
  std::mt19937 random(2);
  int slow = 0;
  for (int series = 0; series < 200; ++series) {
    std::vector<double> history(steps);
    for (size_t step = 0; step < steps; ++step)
      history[step] = std::poisson_distribution<int>(rate_at(step) + 1e-12)(random);
    slow += is_slow_seller(history, season) ? 1 : 0;
  }
  return slow / 200.0;
}

TEST(SlowSeller, SellsAtRandom) {
  EXPECT_GT(share_of_slow(40, 12, [](size_t) { return 0.4; }), 0.95);
  EXPECT_GT(share_of_slow(700, 7, [](size_t) { return 0.05; }), 0.95);
  EXPECT_EQ(share_of_slow(100, 7, [](size_t) { return 6; }), 0);
}

TEST(SlowSeller, HasNoSeasonLaunchOrStandingOrder) {
  EXPECT_EQ(share_of_slow(500, 24, [](size_t hour) { return hour % 24 < 10 ? 0 : 2; }), 0);
  EXPECT_EQ(share_of_slow(365, 7, [](size_t day) { return day % 7 == 6 ? 0 : 1; }), 0);
  EXPECT_LT(share_of_slow(48, 12, [](size_t month) { return month % 12 < 9 ? 0 : 8; }), 0.05);
  EXPECT_LT(share_of_slow(60, 12, [](size_t month) { return month < 45 ? 0 : 15; }), 0.05);
  EXPECT_LT(share_of_slow(300, 7, [](size_t day) { return day % 30 == 0 ? 10 : 0; }), 0.05);
}

}  // namespace
}  // namespace ainode::intermittent
