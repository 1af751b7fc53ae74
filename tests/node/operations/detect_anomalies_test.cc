#include <map>
#include <random>

#include "tests/node/operations/harness.h"

namespace ainode::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsSubsetOf;
using testing::Pair;

constexpr int64_t kStart = 20'000 * kDayUs;
constexpr int64_t kStep = 5 * kMinuteUs;

double daily_job(unsigned seed, int64_t step) { return seed > 2 && step % 288 < 40 ? 500 : 0; }

// With every kind of incident. Seeds above 2 have a daily job. Odd seeds have jitter, lost rows and
// repeated times.
Series troubled_metric(unsigned seed, int64_t steps) {
  std::mt19937 random(seed);
  const auto one_in = [&](unsigned count) { return random() % count == 0; };
  const bool is_messy = seed % 2 == 1;
  Series series;
  double level = 100;
  int64_t stuck_until = 0;
  for (int64_t step = 0; step < steps; step += one_in(700) ? 40 : 1) {
    if (one_in(500)) level += one_in(2) ? 30 : -30;
    if (one_in(700)) stuck_until = step + 60;
    const double value = level + static_cast<double>(random() % 1000) / 200 +
                         (one_in(200) ? 80 : 0) + daily_job(seed, step);
    if (is_messy && one_in(10)) continue;
    const int64_t time = kStart + step * kStep + (is_messy ? random() % 100 * kSecondUs : 0);
    series.times.push_back(is_messy && step > 9 && one_in(90) ? series.times.back() : time);
    series.values.push_back(step < stuck_until && !series.values.empty() ? series.values.back()
                                                                         : value);
  }
  return series;
}

// Each row as text, by its time.
std::map<int64_t, std::string> rows_of(const SeriesResult& result) {
  std::map<int64_t, std::string> rows;
  for (const WindowResult& run : result.windows) {
    for (size_t i = 0; i < run.times.size(); ++i) {
      rows[run.times[i]] =
          formatted("{} {} {} {} {} {} {} {}", name_of(run.status), run.forecast[i], run.lower[i],
                    run.upper[i], run.score[i], run.kind, run.event_start.value_or(0), run.message);
    }
  }
  return rows;
}

JobOptions last(int64_t count) {
  return {.last_n = count, .operation = "detect_anomalies", .time_type = "timestamp"};
}

std::map<int64_t, std::string> scan(const JobOptions& options, const Series& series) {
  return rows_of(OperationRun(options, {last_value_model("m")}, {series}).finish());
}

Series rows_between(const Series& series, size_t begin, size_t end) {
  Series part;
  for (size_t row = begin; row < end; ++row) {
    part.times.push_back(series.times[row]);
    part.values.push_back(series.values[row]);
  }
  return part;
}

using Scan = testing::TestWithParam<unsigned>;

TEST_P(Scan, AJobThatJudgesTheLatestRowsGetsWhatALaterScanGets) {
  const Series series = troubled_metric(GetParam(), 3000);
  const auto all = scan(last(9999), series);
  for (const char* kind : {"spike", "shift"})
    EXPECT_THAT(all, Contains(Pair(testing::_, HasSubstr(kind))));
  size_t anomalies = 0;
  for (size_t end = 1; end < series.times.size(); ++end) {
    const int64_t time = series.times[end - 1];
    const bool is_anomaly = all.at(time).find(" 0 ") == std::string::npos;
    if (series.times[end] == time || (is_anomaly ? ++anomalies % 13 != 0 : end % 197 != 0))
      continue;
    const auto latest = scan(last(1 + end % 3), rows_between(series, 0, end));
    ASSERT_EQ(latest.size(), 1 + end % 3);
    EXPECT_THAT(latest, IsSubsetOf(all.lower_bound(latest.begin()->first), all.upper_bound(time)))
        << end;
  }
  EXPECT_GT(anomalies, 50);
}

INSTANTIATE_TEST_SUITE_P(Seeds, Scan, testing::Values(1, 2, 3, 4));

TEST(DetectAnomalies, RowsThatDropOutOfALongInputChangeNothing) {
  const Series series = troubled_metric(1, 16'000);
  EXPECT_EQ(scan(last(300), rows_between(series, 1237, series.times.size())),
            scan(last(300), series));
}

TEST(DetectAnomalies, TheLatestPointCostsTheSameHoweverLongTheSeriesIs) {
  for (const int64_t length : {3000, 100'000}) {
    OperationRun run({.last_n = 1, .operation = "detect_anomalies"}, {last_value_model("m")},
                     {zigzag("", 0, length)});
    EXPECT_EQ(run.finish().windows.size(), 1);
    EXPECT_EQ(run.requests.size(), 33);
  }
}

TEST(DetectAnomalies, AJointModelReadsTheWholeGroupForEachBlock) {
  OperationRun run({.last_n = 1, .operation = "detect_anomalies"},
                   {last_value_model("m", /*is_joint=*/true)},
                   {zigzag("a", 0, 3000), zigzag("b", 0, 2900)});
  run.finish();
  EXPECT_EQ(run.requests.front().shape.targets, 2);
  EXPECT_EQ(run.requests.back().shape.targets, 2);
}

TEST(DetectAnomalies, AFailedForecastIsTheStatusOfItsPoints) {
  JobOptions options = last(3);
  const Series series = troubled_metric(2, 300);
  const auto first_run = [&] {
    return OperationRun(options, {last_value_model("m")}, {series}).finish(0).windows.at(0);
  };
  EXPECT_EQ(first_run().status, SeriesStatus::kFailed);
  options.on_error = "fallback";
  EXPECT_EQ(first_run().status, SeriesStatus::kFallback);
  options.on_error = "fail";
  EXPECT_THAT(first_run, testing::ThrowsMessage<std::exception>(HasSubstr("it broke")));
}

TEST(DetectAnomalies, TooManyPointsAreRefusedBeforeAnyForecast) {
  OperationRun run({.freq = "1",
                    .fill = "zero",
                    .as_of = "90000000",
                    .since = "0",
                    .operation = "detect_anomalies"},
                   {last_value_model("m")}, {zigzag("", 0, 50)});
  EXPECT_THAT(run.finish().message, HasSubstr("one call judges up to 600000"));
  EXPECT_THAT(run.requests, testing::IsEmpty());
}

}  // namespace
}  // namespace ainode::test
