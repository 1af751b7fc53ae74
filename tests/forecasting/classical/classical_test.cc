#include "ainode/forecasting/classical/classical.h"

#include <gmock/gmock.h>

#include <numbers>
#include <numeric>
#include <random>

#include "ainode/forecasting/classical/arma.h"
#include "ainode/forecasting/classical/seasons.h"

namespace ainode::classical {
namespace {

using testing::DoubleNear;
using testing::Each;
using testing::Pointwise;

double wave(size_t step) { return 10 * std::sin(static_cast<double>(step) * std::numbers::pi / 6); }

// By Cholesky's method, from the whole covariance matrix.
TEST(ArmaFilter, HasTheLikelihoodAndForecastOfTheDenseGaussian) {
  const Polynomial ar = multiply(from_partials(std::array{0.5, -0.3}), spread({1, -0.6}, 4));
  const Polynomial ma = multiply({1, 0.4}, spread({1, -0.7}, 4));
  const std::vector<double> response = impulse_response(ar, ma, 2000);
  constexpr size_t kCount = 40;
  constexpr size_t kAll = kCount + 15;
  std::array<std::array<double, kAll>, kAll> root{};
  for (size_t i = 0; i < kAll; ++i) {
    for (size_t j = 0; j <= i; ++j) {
      double rest =
          std::inner_product(response.begin() + (i - j), response.end(), response.begin(), 0.0);
      for (size_t k = 0; k < j; ++k) rest -= root[i][k] * root[j][k];
      root[i][j] = i == j ? std::sqrt(rest) : rest / root[j][j];
    }
  }
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  std::array<double, kAll> noise{};
  double squares = 0;
  double log_determinant = 0;
  for (size_t i = 0; i < kCount; ++i) {
    noise[i] = normal(random);
    squares += noise[i] * noise[i];
    log_determinant += 2 * std::log(root[i][i]);
  }
  std::vector<double> values(kAll);
  for (size_t i = 0; i < kAll; ++i)
    values[i] = std::inner_product(noise.begin(), noise.end(), root[i].begin(), 0.0);

  const ArmaFilter filter(ar, ma, Values(values).first(kCount), kAll - kCount);
  EXPECT_NEAR(filter.deviance, kCount * std::log(squares / kCount) + log_determinant, 1e-8);
  EXPECT_THAT(filter.forecast,
              Pointwise(DoubleNear(1e-8), std::vector(values.begin() + kCount, values.end())));
}

TEST(Decomposition, PartsASeasonFromALine) {
  std::vector<double> values(100);
  for (size_t i = 0; i < values.size(); ++i) values[i] = 0.3 * i + wave(i);
  const Decomposition parts(values, 12);
  for (size_t i = 0; i < values.size(); ++i) EXPECT_NEAR(parts.seasonal[i], wave(i), 0.005) << i;
}

using Classical = testing::TestWithParam<std::string>;

TEST_P(Classical, ASeasonKeepsItsPlaceAcrossGapsAtAnyScaleAndOffset) {
  for (const auto& [scale, offset] : {std::pair(1.0, 0.0), {1e-200, 0}, {1e200, 0}, {1, 1e12}}) {
    std::mt19937 random(2);
    std::normal_distribution<double> normal(0, 0.2);
    std::vector<double> history(130, NAN);
    for (size_t i = 3; i < 125; ++i) {
      if (i % 7 != 0) history[i] = offset + scale * (wave(i) + normal(random));
    }
    const NormalForecast result = forecast(GetParam(), history, 12, 12);
    for (size_t step = 0; step < 12; ++step) {
      EXPECT_NEAR((result.centres[step] - offset) / scale, wave(130 + step), 0.35)
          << scale << " " << offset;
      EXPECT_NEAR(result.deviations[step] / scale, 0.23, 0.04);
    }
  }
}

TEST_P(Classical, ALongSmoothSeasonIsNotTakenForAWanderingLevel) {
  constexpr size_t kSeason = 1440;
  std::mt19937 random(5);
  std::normal_distribution<double> normal;
  const auto day = [](size_t step) {
    return 50 + 20 * std::sin(2 * std::numbers::pi * step / kSeason);
  };
  std::vector<double> history(3 * kSeason);
  for (size_t i = 0; i < history.size(); ++i) history[i] = day(i) + normal(random);
  const NormalForecast result = forecast(GetParam(), history, kSeason, kSeason);
  for (size_t step = 0; step < kSeason; step += 60)
    EXPECT_NEAR(result.centres[step], day(step), 2.5) << step;
}

TEST_P(Classical, IntervalsCoverAboutWhatTheySay) {
  std::mt19937 random(3);
  std::normal_distribution<double> normal;
  constexpr int kSeries = 100;
  int covered = 0;
  for (int series = 0; series < kSeries; ++series) {
    std::vector<double> values(156);
    double level = 200;
    for (size_t i = 0; i < values.size(); ++i) {
      level += normal(random);
      values[i] = level + wave(i) + normal(random);
    }
    const NormalForecast result = forecast(GetParam(), Values(values).first(144), 12, 12);
    for (size_t step = 0; step < 12; ++step) {
      covered +=
          std::abs(values[144 + step] - result.centres[step]) < 1.2816 * result.deviations[step]
              ? 1
              : 0;
    }
  }
  EXPECT_NEAR(covered / (12.0 * kSeries), 0.8, 0.08);
}

TEST_P(Classical, AFewValuesGiveAForecastNearThem) {
  const std::vector<double> values = {100, 140, 110, 130, 105, 135, 120};
  for (size_t count = 3; count <= values.size(); ++count) {
    EXPECT_THAT(forecast(GetParam(), Values(values).first(count), 1, 3).centres,
                Each(DoubleNear(120, 40)))
        << count;
  }
}

TEST_P(Classical, AnyShortOrOddHistoryGivesNumbers) {
  std::mt19937 random(4);
  for (int trial = 0; trial < 1500; ++trial) {
    std::vector<double> history(3 + random() % (trial % 10 == 0 ? 80 : 14));
    for (size_t i = 0; i < history.size(); ++i) {
      const std::array<double, 6> kinds = {
          0.0 + random() % 3, 1.0 + i % 2, random() % 9 == 0 ? 1e9 : 1e-9,
          std::pow(3.0, i),   -0.1 * i,    1 + 1e-16 * (random() % 5)};
      history[i] = i > 2 && random() % 4 < trial % 4U ? NAN : kinds[trial / 4 % kinds.size()];
    }
    const NormalForecast result = forecast(GetParam(), history, 1 + random() % 7, 20);
    const auto is_finite = testing::Truly([](double value) { return std::isfinite(value); });
    ASSERT_THAT(result.centres, Each(is_finite)) << testing::PrintToString(history);
    ASSERT_THAT(result.deviations, Each(testing::AllOf(is_finite, testing::Ge(0))))
        << testing::PrintToString(history);
  }
}

INSTANTIATE_TEST_SUITE_P(Methods, Classical, testing::Values("ets", "theta", "arima", "stl"));

}  // namespace
}  // namespace ainode::classical
