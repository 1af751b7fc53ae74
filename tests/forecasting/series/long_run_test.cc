#include "ainode/forecasting/series/long_run.h"

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>
#include <random>

namespace ainode::test {
namespace {

std::vector<double> white_noise(size_t length, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::normal_distribution<double> normal;
  std::vector<double> values(length);
  for (double& value : values) value = normal(random);
  return values;
}

std::vector<double> random_walk(size_t length, uint64_t seed) {
  std::vector<double> values = white_noise(length, seed);
  std::partial_sum(values.begin(), values.end(), values.begin());
  return values;
}

TEST(LongRun, ChanceSeldomLooksLikeASteadyTrend) {
  int found = 0;
  for (uint64_t seed = 0; seed < 500; ++seed) {
    found += find_steady_trend(random_walk(20 + seed, seed), seed % 2 == 0 ? 1 : 7) ? 1 : 0;
    found += find_steady_trend(white_noise(20 + seed, seed), seed % 2 == 0 ? 1 : 7) ? 1 : 0;
  }
  EXPECT_LE(found, 5);
}

TEST(LongRun, ATrendIsFoundUnderASeasonGapsAndAnEarlierReset) {
  std::vector<double> values = white_noise(24 * 20, 1);
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] += 1e9 + 0.5 * static_cast<double>(i) + (i % 24 < 8 ? 90 : 0) + (i < 100 ? 500 : 0);
  }
  values[400] = NAN;
  const Trend trend = find_steady_trend(values, 24).value_or(Trend());
  EXPECT_NEAR(trend.slope, 0.5, 0.01);
  EXPECT_EQ(trend.steps, 480);
  EXPECT_EQ(trend.shift.value_or(Jump()).age, 380);
}

TEST(LongRun, WhatHasStoppedOrComesRoundAgainIsNoTrend) {
  const auto has_trend = [](size_t length, auto formula) {
    std::vector<double> values = white_noise(length, 2);
    for (size_t i = 0; i < length; ++i)
      values[i] = values[i] / 10 + formula(static_cast<double>(i));
    return find_steady_trend(values, 1).has_value();
  };
  EXPECT_TRUE(has_trend(200, [](double i) { return i / 2; }));
  EXPECT_FALSE(has_trend(200, [](double i) { return std::min(i, 185.0) / 2; }));
  EXPECT_FALSE(has_trend(150, [](double day) { return -12 * std::cos((day + 20) / 58); }));
  for (size_t length = 65; length < 200; ++length) {
    EXPECT_FALSE(has_trend(length, [](double day) { return std::fmod(day, 30); })) << length;
  }
}

TEST(LongRun, ASeasonalPeakStaysInWhatTheModelReads) {
  std::vector<double> values = white_noise(30, 3);
  for (size_t i = 0; i < values.size(); ++i)
    values[i] += 5 * static_cast<double>(i) + (i % 12 == 11 ? 100 : 0);
  const Trend trend = find_steady_trend(values, 12).value_or(Trend());
  EXPECT_NEAR(trend.slope, 5, 1);
  trend.remove_from(values);
  EXPECT_NEAR(values[23] - values[22], 100, 5);
}

TEST(LongRun, OnlyAWalkWanders) {
  double of_walks = 0;
  for (uint64_t seed = 0; seed < 50; ++seed) {
    of_walks += wander_per_step(random_walk(2000, seed), 1) / 50;
    EXPECT_LT(wander_per_step(white_noise(2000, seed), 1), 0.02);
  }
  // It is a lower bound for the band, so it may fall short of the true 1.
  EXPECT_THAT(of_walks, testing::AllOf(testing::Gt(0.5), testing::Lt(1.1)));
}

}  // namespace
}  // namespace ainode::test
