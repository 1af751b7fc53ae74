#include <random>

#include "tests/node/operations/harness.h"

namespace ainode::test {
namespace {

TEST(BacktestOperation, AsksForOneCutOffAtATime) {
  OperationRun run({.horizon = 2, .windows = 1000, .operation = "backtest"},
                   {last_value_model("joint", true)}, {zigzag("a", 0, 3000), zigzag("b", 0, 3000)});
  run.step();
  ASSERT_EQ(run.requests.size(), 1);
  EXPECT_EQ(run.requests[0].shape.targets, 2);
  EXPECT_EQ(run.finish().members.at(1).windows.size(), 1000);
  EXPECT_EQ(run.requests.size(), 1000);
}

TEST(BacktestOperation, AWindowReadsItsWholeGroupWhereverTheOthersEnd) {
  const auto requests_of = [](int64_t end_of_b) {
    OperationRun run({.horizon = 5, .operation = "backtest"}, {last_value_model("joint", true)},
                     {zigzag("a", 0, 40), zigzag("b", 0, end_of_b, 100)});
    for (const SeriesResult& member : run.finish().members) EXPECT_EQ(member.windows.size(), 1);
    return run.requests;
  };
  const std::vector<Request> together = requests_of(40);
  const std::vector<Request> apart = requests_of(39);
  ASSERT_EQ(together.size(), 1);
  ASSERT_EQ(apart.size(), 2);
  EXPECT_EQ(apart[0].shape.targets, 2);
  EXPECT_EQ(apart[1].context, together[0].context);
}

// Readings about every 60 ticks, with gaps and NULLs. In some the step or its phase changes.
Series random_readings(std::mt19937_64& random) {
  const auto below = [&](int64_t end) { return static_cast<int64_t>(random() % end); };
  const int64_t count = below(2) == 0 ? 100 : 3000;
  const int64_t jitter = 1 + 8 * below(2);
  const int64_t later_step = below(3) == 0 ? 120 : 60;
  const int64_t later_phase = 20 * below(2);
  Series series{.covariates = {{}}};
  for (int64_t i = 0, time = 0; i < count; ++i) {
    const bool is_late = i > count - 70;
    time += (is_late ? later_step : 60) * (below(20) == 0 ? 2 : 1);
    series.times.push_back(time + below(jitter) + (is_late ? later_phase : 0));
    series.values.push_back(below(20) == 0 ? NAN : static_cast<double>(below(100)));
    series.covariates[0].numbers.push_back(static_cast<double>(i));
  }
  return series;
}

// So a window cannot depend on a later row, whichever rows it shares with other windows.
TEST(BacktestOperation, AWindowIsTheForecastOfTheRowsUpToItsCutOff) {
  const std::vector<ChosenModel> models = {last_value_model("joint", true)};
  int64_t compared = 0;
  for (uint64_t seed = 0; seed < 24; ++seed) {
    std::mt19937_64 random(seed);
    const Series series = random_readings(random);
    const JobOptions options{.horizon = 3,
                             .duplicates = "avg",
                             .fill = seed % 2 == 0 ? "linear" : "missing",
                             .past_covariate_cols = {"x"}};
    JobOptions backtest = options;
    backtest.operation = "backtest";
    backtest.windows = 12;
    backtest.stride = 5;
    OperationRun whole(backtest, models, {series});
    const SeriesResult result = whole.finish();
    auto request = whole.requests.begin();
    for (const WindowResult& window : result.windows) {
      if (!window.has_numbers()) continue;
      const Request& asked = *request++;
      // The covariate is the row's number, so it tells which rows the window has seen.
      const auto numbers = std::span(asked.context).last(asked.shape.context_length);
      if (!is_present(numbers.back()) || !is_present(series.values[std::llround(numbers.back())]))
        continue;
      const auto seen = static_cast<size_t>(std::ceil(numbers.back())) + 1;
      ASSERT_LE(series.times[seen - 1], window.cutoff.value_or(0) + 60) << "seed " << seed;
      Series earlier = series;
      earlier.times.resize(seen);
      earlier.values.resize(seen);
      earlier.covariates[0].numbers.resize(seen);
      OperationRun alone(options, models, {earlier});
      EXPECT_EQ(alone.finish().times, window.times) << "seed " << seed;
      EXPECT_THAT(alone.requests.at(0).context,
                  testing::Pointwise(testing::NanSensitiveDoubleEq(), asked.context))
          << "seed " << seed;
      ++compared;
    }
  }
  EXPECT_GT(compared, 150);
}

}  // namespace
}  // namespace ainode::test
