#include "ainode/forecasting/reconcile/reconcile.h"

#include <gmock/gmock.h>

#include <random>

namespace ainode::test {
namespace {

using enum Reconciliation;
using testing::DoubleNear;
using testing::Pointwise;

const Hierarchy kTwoUnderOne{2, {{0, 1}}};

auto near(const std::vector<double>& expected) { return Pointwise(DoubleNear(1e-9), expected); }

TEST(Reconcile, EachMethodSpreadsAGapInItsOwnWay) {
  const BaseForecasts base{{10, 20, 42}, {1, 2, 1}, {{}, {}}};
  EXPECT_THAT(reconcile(kTwoUnderOne, base, kBottomUp, nullptr), near({10, 20, 30}));
  EXPECT_THAT(reconcile(kTwoUnderOne, base, kOls, nullptr), near({14, 24, 38}));
  EXPECT_THAT(reconcile(kTwoUnderOne, base, kWlsStruct, nullptr), near({13, 23, 36}));
  EXPECT_THAT(reconcile(kTwoUnderOne, base, kWlsVar, nullptr), near({12, 28, 40}));
}

TEST(Reconcile, ASeriesAtItsFloorLeavesTheRestOfTheGapToTheOthers) {
  EXPECT_THAT(reconcile(kTwoUnderOne, {{1, 20, 6}, {1, 1, 1}, {{0}, {0}}}, kOls, nullptr),
              near({0, 13, 13}));
}

TEST(Reconcile, WhatIsCertainStaysAndWhatIsUnknownFollows) {
  EXPECT_THAT(reconcile(kTwoUnderOne, {{10, 20, 42}, {0, 1, 1}, {{}, {}}}, kWlsVar, nullptr),
              near({10, 26, 36}));
  EXPECT_THAT(reconcile(kTwoUnderOne, {{10, 20, NAN}, {1, 1, NAN}, {{}, {}}}, kWlsVar, nullptr),
              near({10, 20, 30}));
  // A model with no band leaves only the structure to go by.
  EXPECT_THAT(reconcile(kTwoUnderOne, {{10, 20, 42}, {NAN, NAN, NAN}, {{}, {}}}, kWlsVar, nullptr),
              near({13, 23, 36}));
}

TEST(Reconcile, TheUnitOfTheValuesDoesNotMatter) {
  for (const double unit : {1e-250, 1e250}) {
    const BaseForecasts base{{10 * unit, 20 * unit, 42 * unit}, {unit, 2 * unit, unit}, {{}, {}}};
    EXPECT_NEAR(reconcile(kTwoUnderOne, base, kWlsVar, nullptr)[1] / unit, 28, 1e-9);
  }
}

TEST(Reconcile, ATotalIsNoLessCertainThanIndependentSeriesWouldMakeIt) {
  std::vector<double> deviations = {3, 4, 7};
  limit_deviations(kTwoUnderOne, deviations);
  EXPECT_THAT(deviations, near({3, 4, 5}));
}

// At the nearest means, no series can be moved to lessen the weighted squares.
TEST(Reconcile, FindsTheNearestMeansUnderCrossedKeysOfVeryUnequalSizes) {
  constexpr int32_t kRows = 30;
  constexpr int32_t kColumns = 20;
  Hierarchy hierarchy{size_t{kRows} * kColumns,
                      std::vector<std::vector<int32_t>>(kRows + kColumns + 1)};
  std::mt19937 random(1);
  std::lognormal_distribution<double> size(0, 3);
  BaseForecasts base{.bounds = std::vector<Bounds>(hierarchy.bottom_count)};
  for (int32_t i = 0; i < kRows * kColumns; ++i) {
    for (const int32_t total : {i / kColumns, kRows + i % kColumns, kRows + kColumns})
      hierarchy.totals[total].push_back(i);
    base.means.push_back(size(random));
  }
  base.means.resize(hierarchy.size());
  hierarchy.add_up(base.means);
  for (double& mean : base.means) {
    base.deviations.push_back(mean / 10);
    mean *= std::normal_distribution(1.0, 0.1)(random);
  }
  const std::vector<double> means = reconcile(hierarchy, base, kWlsVar, nullptr);
  const auto pull = [&](size_t i) {
    return (means[i] - base.means[i]) / std::pow(base.deviations[i], 2);
  };
  for (size_t i = 0; i < hierarchy.bottom_count; ++i) {
    double slope = pull(i);
    for (const size_t total : {i / kColumns, kRows + i % kColumns, size_t{kRows + kColumns}})
      slope += pull(hierarchy.bottom_count + total);
    ASSERT_NEAR(slope * base.deviations[i], 0, 1e-6) << i;
  }
}

TEST(Reconcile, ALikelyZeroStaysZeroAndQuantilesKeepTheirOrder) {
  EXPECT_EQ(move_with_mean(0, 0.2, 0.3, {0}), 0);
  EXPECT_DOUBLE_EQ(move_with_mean(0.1, 0.2, 0.3, {0}), 0.15);
  EXPECT_DOUBLE_EQ(move_with_mean(1, 0.2, 0.3, {0}), 1.1);
  EXPECT_DOUBLE_EQ(move_with_mean(0, 0.2, 0.3, {}), 0.1);
}

TEST(ErrorCorrelation, ASeriesWithTooFewErrorsIsCorrelatedWithNoOther) {
  const ErrorCorrelation correlation({1, -2, 3, -1, 2, -4, 6, -2.5, NAN, NAN, 1, 2}, 4);
  std::vector<double> column = {1, 0, 0};
  correlation.multiply(column);
  EXPECT_THAT(column, testing::ElementsAre(DoubleNear(1, 1e-12), testing::Gt(0.5), 0));
}

}  // namespace
}  // namespace ainode::test
