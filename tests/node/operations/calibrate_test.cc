#include <random>

#include "tests/node/operations/harness.h"

namespace ainode::test {
namespace {

// The model's error at any step is the difference of two of its values, so it is normal too.
Series noise(std::mt19937& random, int64_t steps, double deviation, std::string key = "") {
  std::normal_distribution<double> normal(100, deviation);
  Series series{std::move(key)};
  for (int64_t time = 0; time < steps; ++time) {
    series.times.push_back(time);
    series.values.push_back(normal(random));
  }
  return series;
}

// The model's 80% band is always ±1. That is far too wide for one deviation, and too narrow for the
// other.
TEST(Calibrate, BandsHoldTheirLevelInWindowsThatDidNotSetThem) {
  for (const double deviation : {0.3, 1.1}) {
    for (const double level : {0.8, 0.95}) {
      std::mt19937 random(1);
      const JobOptions options{.horizon = 12,
                               .level = level,
                               .windows = 300,
                               .calibrate = true,
                               .operation = "evaluate"};
      const SeriesResult result =
          OperationRun(options, {last_value_model("last")}, {noise(random, 4000, deviation)})
              .finish();
      EXPECT_NEAR(result.scores.value_or(Scores()).coverage, level, 0.04) << deviation;
    }
  }
}

// A walk's errors grow with each step, while the model's band does not.
TEST(Calibrate, GoesByTheStepsAfterAGap) {
  std::mt19937 random(4);
  Series walk = noise(random, 6000, 0.25);
  for (size_t i = 1; i < walk.values.size(); ++i) walk.values[i] += walk.values[i - 1] - 100;
  const JobOptions options{
      .horizon = 12, .windows = 400, .calibrate = true, .gap = 40, .operation = "evaluate"};
  const SeriesResult result = OperationRun(options, {last_value_model("last")}, {walk}).finish();
  EXPECT_NEAR(result.scores.value_or(Scores()).coverage, 0.8, 0.1);
}

// A dozen calm values are little evidence about the one in twenty that a 95% band may miss.
TEST(Calibrate, AShortHistoryHardlyNarrowsAWideBand) {
  std::mt19937 random(5);
  const Series series = noise(random, 24, 0.1);
  const auto reach = [&](bool calibrates) {
    const JobOptions options{.horizon = 6, .level = 0.95, .calibrate = calibrates};
    const SeriesResult result =
        OperationRun(options, {last_value_model("last")}, {series}).finish();
    return result.upper.at(0) - result.forecast.at(0);
  };
  EXPECT_THAT(reach(true) / reach(false), testing::AllOf(testing::Gt(0.6), testing::Lt(1)));
}

TEST(Calibrate, MovesNeitherTheMedianNorTheMeanNorABandPastItsFloor) {
  std::mt19937 random(2);
  Series series = noise(random, 200, 3);
  series.values.back() = 100;
  const auto forecast = [&](bool calibrates) {
    const JobOptions options{.horizon = 3, .min_value = 98.5, .calibrate = calibrates};
    return OperationRun(options, {last_value_model("last")}, {series}).finish();
  };
  const SeriesResult plain = forecast(false);
  const SeriesResult calibrated = forecast(true);
  EXPECT_EQ(calibrated.forecast, plain.forecast);
  EXPECT_EQ(calibrated.mean, plain.mean);
  EXPECT_THAT(calibrated.lower, testing::Each(98.5));
  EXPECT_THAT(calibrated.upper, testing::Each(testing::Gt(102.5)));
}

TEST(Calibrate, ASeriesTooShortToBacktestTakesItsGroupsFactor) {
  std::mt19937 random(3);
  const Series old = noise(random, 200, 2, "old");
  const Series young{"young", {197, 198, 199}, {99.5, 101.5, 100.25}};
  const auto forecast = [](const std::vector<Series>& members) {
    return OperationRun({.horizon = 6, .calibrate = true}, {last_value_model("joint", true)},
                        members)
        .finish();
  };
  const SeriesResult alone = forecast({young});
  EXPECT_THAT(alone.message, testing::HasSubstr("the band is not calibrated"));
  EXPECT_EQ(alone.upper.at(0), 101.25);
  EXPECT_GT(forecast({old, young}).members.at(1).upper.at(0), 102.5);
}

TEST(Calibrate, AModelThatFailsGivesTheSeriesItsStatus) {
  OperationRun run({.horizon = 2, .calibrate = true}, {last_value_model("last")},
                   {zigzag("a", 0, 90)});
  EXPECT_EQ(run.finish(/*failing_model=*/0).status, SeriesStatus::kFailed);
}

}  // namespace
}  // namespace ainode::test
