#include "ainode/node/operations/forecaster.h"
#include "tests/node/operations/harness.h"

namespace ainode::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;
using testing::SizeIs;

const std::vector<ChosenModel> kJoint = {last_value_model("joint", true)};

TEST(ForecastOperation, AGroupIsOneRequestInTheOrderOfItsKeys) {
  OperationRun run({.horizon = 1, .raw = true}, kJoint,
                   {zigzag("b", 2, 5, 100), zigzag("a", 1, 5)});
  const SeriesResult result = run.finish();
  ASSERT_THAT(run.requests, SizeIs(1));
  EXPECT_EQ(run.requests[0].shape.targets, 2);
  EXPECT_THAT(run.requests[0].context, ElementsAre(-2, 2, 0, 4, IsNan(), 102, 100, 104));
  EXPECT_THAT(result.members.at(0).forecast, ElementsAre(104));
  EXPECT_THAT(result.members.at(1).forecast, ElementsAre(4));
}

TEST(ForecastOperation, AMemberThatEndsElsewhereOrIsBadStaysOutOfTheRequest) {
  Series bad = zigzag("bad", 0, 9);
  bad.values[3] = HUGE_VAL;
  OperationRun run(
      {.horizon = 1}, kJoint,
      {zigzag("a", 0, 9), zigzag("early", 0, 7), bad, zigzag("b", 0, 9), zigzag("c", 0, 9)});
  const SeriesResult result = run.finish();
  ASSERT_THAT(run.requests, SizeIs(2));
  EXPECT_EQ(run.requests[0].shape.targets, 1);
  EXPECT_EQ(run.requests[1].shape.targets, 3);
  EXPECT_THAT(result.members.at(1).times, ElementsAre(7));
  EXPECT_THAT(result.members.at(1).message, HasSubstr("without 4 of its group's 5 series"));
  EXPECT_EQ(result.members.at(2).status, SeriesStatus::kBadValue);
}

TEST(ForecastOperation, AGroupThatIsTooLargeForOnePassIsSplit) {
  OperationRun run({.horizon = 1}, kJoint, std::vector(40, zigzag("", 0, 512)));
  EXPECT_THAT(run.finish().members.at(39).message, HasSubstr("too many for one pass"));
  ASSERT_THAT(run.requests, SizeIs(2));
  EXPECT_EQ(run.requests[0].shape.targets + run.requests[1].shape.targets, 40);
}

TEST(ForecastOperation, ALargeGroupIsAskedForInRoundsOfBoundedSize) {
  OperationRun run({.horizon = 1}, {last_value_model("alone")},
                   std::vector(5000, zigzag("", 0, 512)));
  run.step();
  EXPECT_THAT(run.requests, SizeIs(kMostRoundBytes / 8 / 512));
  EXPECT_THAT(run.finish().members.at(4999).forecast, ElementsAre(508));
  EXPECT_THAT(run.requests, SizeIs(5000));
}

TEST(ForecastOperation, AGroupWhoseResultsFillNoFrameIsRefusedBeforeAnyAsk) {
  OperationRun run({.horizon = 10'000}, kJoint, std::vector(120, zigzag("", 0, 9)));
  const SeriesResult all = run.finish();
  const SeriesResult& result = all.members.at(0);
  EXPECT_EQ(result.status, SeriesStatus::kTooLarge);
  EXPECT_THAT(result.message, HasSubstr("use smaller groups"));
  EXPECT_THAT(run.requests, SizeIs(0));
}

TEST(ForecastOperation, ANoteOfOneModelInAnAverageNamesIt) {
  Series series = zigzag("", 0, 9);
  series.covariates = {{.numbers = series.values}};
  OperationRun run({.horizon = 1, .past_covariate_cols = {"x"}},
                   {kJoint[0], last_value_model("plain")}, {series});
  EXPECT_EQ(run.finish().message, "plain: the covariates are not read");
}

TEST(ForecastOperation, ATargetThatLiesBeyondASharedBoundIsToldSo) {
  const Series series{.times = {0, 1, 2, 3}, .targets = {{0.2, 0.5, 1.1, 0.3}, {70, 1, 90, 60}}};
  OperationRun run({.horizon = 1, .max_value = 1, .value_cols = {"share", "units"}}, kJoint,
                   {series});
  const SeriesResult result = run.finish();
  EXPECT_THAT(result.members.at(0).message, Not(HasSubstr("max_value")));
  EXPECT_THAT(result.members.at(1).message, HasSubstr("most of the history is above max_value"));
}

TEST(ForecastOperation, TargetsEndTogetherAndShareTheirCovariates) {
  const Series series{.times = {3, 0, 1, 2, 4},
                      .covariates = {{.numbers = {53, 50, 51, 52, 54}}},
                      .targets = {{NAN, 1, 3, 2, NAN}, {14, 11, 13, 12, NAN}}};
  OperationRun run(
      {.horizon = 1, .future_covariate_cols = {"x"}, .raw = true, .value_cols = {"a", "b"}}, kJoint,
      {series});
  const SeriesResult result = run.finish();
  ASSERT_THAT(run.requests, SizeIs(1));
  EXPECT_THAT(run.requests[0].context,
              ElementsAre(1, 3, 2, IsNan(), 11, 13, 12, 14, 50, 51, 52, 53));
  EXPECT_THAT(run.requests[0].future, ElementsAre(IsNan(), IsNan(), 54));
  EXPECT_EQ(result.members.at(0).target, "a");
  EXPECT_THAT(result.members.at(0).times, ElementsAre(4));
}

TEST(ForecastOperation, AModelThatFailsIsLeftOutOfTheAverage) {
  const std::vector<ChosenModel> models = {last_value_model("one"), last_value_model("two")};
  const SeriesResult result = OperationRun({.horizon = 1}, models, {zigzag("", 0, 9)}).finish(0);
  EXPECT_THAT(result.forecast, ElementsAre(8));
  EXPECT_EQ(result.model, "two@1");
  EXPECT_THAT(result.message, HasSubstr("one is left out as failed: it broke"));
}

}  // namespace
}  // namespace ainode::test
