// What clients and operators can learn of a job, and do to it.

#include <nlohmann/json.hpp>

#include "ainode/common/base/packed.h"
#include "tests/support/api_client.h"
#include "tests/support/forecasts.h"

namespace ainode::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::StartsWith;

struct JobsTest : ApiClient {
  JobsTest() : ApiClient("[[pool]]\nmodel = 'chronos-bolt-tiny'\nmax_running = 1\n") {}

  api::JobStatus status_of(const std::string& job) {
    api::JobStatus status;
    client.job_status(status, job);
    return status;
  }
  // It keeps the pool's one seat for as long as a test needs.
  std::string open_endless() {
    const std::string job = open(integer_job(10'000));
    exchange(job, 0, {});
    max_wait_ms = 0;
    exchange(job, 0, {wave(2000)});
    EXPECT_TRUE(eventually([&] { return status_of(job).peak_bytes > 0; }));
    return job;
  }
};

TEST_F(JobsTest, AQueuedJobKnowsItsPlaceAsTheQueueAdvances) {
  const std::string first = open_endless();
  const std::vector waiting = {open(integer_job(3)), open(integer_job(3))};
  EXPECT_EQ(status_of(waiting[0]).state, "received");
  for (const std::string& job : waiting) exchange(job, 0, {wave(30)}, 0, /*end_of_input=*/true);
  EXPECT_TRUE(eventually([&] { return status_of(waiting[1]).queue_position == 2; }));
  EXPECT_EQ(status_of(waiting[0]).state, "queued");
  client.close_job(waiting[0]);
  EXPECT_TRUE(eventually([&] { return status_of(waiting[1]).queue_position == 1; }));

  client.close_job(first);
  max_wait_ms = 10'000;
  const api::JobStatus ended = exchange(waiting[1], 1, {}).status;
  EXPECT_EQ(ended.state, "completed");
  EXPECT_FALSE(ended.__isset.queue_position);
  EXPECT_EQ(ended.answered, 1);
  EXPECT_GT(ended.queue_seconds, 0);
  EXPECT_GT(ended.run_seconds, 0);
  EXPECT_THAT(ended.peak_bytes, AllOf(testing::Gt(0), testing::Lt(status_of(first).peak_bytes)));
  client.close_job(waiting[1]);
  EXPECT_EQ(status_of(waiting[1]), ended);
}

// Each series is larger than a socket's buffer, and a node waits ten seconds for the rest of a
// call.
TEST(JobStream, GoesOnAfterItsCallerPausesInTheMiddleOfACall) {
  const TestHome home;
  const Results results = run(home.endpoint(), job_for("naive", 3, "{}"), waves(40, 200'000),
                              [] { std::this_thread::sleep_for(Seconds(11)); });
  EXPECT_THAT(results, testing::Each(testing::Field(&api::SeriesResult::status, "ok")));
}

TEST_F(JobsTest, PartialHorizonsAreTheFirstStepsOfTheResult) {
  api::JobOptions options = integer_job(1000);
  options.__set_partial_results(true);
  const std::string job = open(options);
  std::vector<api::SeriesResult> partials;
  api::ExchangeReply reply;
  while (reply.results.empty()) {
    reply = exchange(job, 0, {wave(500)}, 0, /*end_of_input=*/true);
    partials.insert(partials.end(), reply.partial_results.begin(), reply.partial_results.end());
  }
  ASSERT_FALSE(partials.empty());
  for (const api::SeriesResult& partial : partials) {
    EXPECT_LT(partial.times.size(), reply.results[0].times.size());
    EXPECT_EQ(partial.upper.size(), partial.times.size());
    EXPECT_TRUE(reply.results[0].upper.starts_with(partial.upper));
  }
  client.close_job(job);
}

TEST_F(JobsTest, StoppingKeepsWhatIsFinishedAndDropsTheRest) {
  const std::string job = open_endless();
  // Too short, and so finished at once.
  exchange(job, 1, {wave(2), wave(2000)});
  stops = true;
  const api::ExchangeReply reply = exchange(job, 3, {wave(50)}, 0, /*end_of_input=*/true);
  EXPECT_EQ(reply.status.state, "completed");
  EXPECT_EQ(reply.accepted, 3);
  std::map<int64_t, std::string> statuses;
  for (const api::SeriesResult& result : reply.results) statuses[result.index] = result.status;
  EXPECT_THAT(statuses, ElementsAre(FieldsAre(0, "stopped"), FieldsAre(1, "too_short"),
                                    FieldsAre(2, "stopped")));
  EXPECT_EQ(exchange(job, 3, {wave(50)}, 0, true).results, reply.results);
  EXPECT_TRUE(eventually([&] { return home.status().pools.at(0).running == 0; }));
  EXPECT_EQ(home.status().pools.at(0).waiting, 0);
  client.close_job(job);
}

TEST_F(JobsTest, AnOperatorListsAndCancelsAJob) {
  EXPECT_EQ(run_ainode({"job", "list"}).out, "No jobs since the node started.\n");
  BackgroundJob bulk(home.endpoint(), integer_job(10'000), waves(50, 2000));
  ASSERT_TRUE(eventually([&] { return home.status().pools.at(0).running > 0; }));
  const auto listed = nlohmann::json::parse(run_ainode({"job", "list", "--json"}).out).at(0);
  const std::string id = listed["id"];
  EXPECT_EQ(listed["state"], "running");
  EXPECT_THAT(listed["opened_at"].get<std::string>(),
              ContainsRegex("^20..-..-..T..:..:..[.0-9]*Z$"));

  EXPECT_THAT(run_ainode({"job", "cancel", id}),
              FieldsAre(0, formatted("Job {} is cancelled.\n", id), ""));
  EXPECT_EQ(bulk.outcome(), "an operator cancelled the job");
  EXPECT_THAT(run_ainode({"job", "list"}).out,
              ContainsRegex(id + " +forecast +chronos-bolt-tiny +cancelled"));
  EXPECT_THAT(run_ainode({"job", "cancel", "nope"}), FieldsAre(1, "", HasSubstr("no job 'nope'")));
  // A client that comes back late must not open it again.
  client.close_job(id);
  EXPECT_THAT(node_error_of([&] { exchange(id, 0, {}); }), StartsWith("cancelled"));
}

struct LimitsTest : ApiClient {
  LimitsTest()
      : ApiClient(
            "[limits]\nmax_frame_size = '64KiB'\nmax_points = 1000\nmax_covariates = "
            "1\nmax_windows = 5\n") {}
};

TEST_F(LimitsTest, EachRefusalNamesItsKey) {
  api::JobOptions options = integer_job(1);
  options.__set_past_covariate_cols({"a", "b"});
  EXPECT_THAT(node_error_of([&] { open(options); }), HasSubstr("max_covariates"));
  options = integer_job(1);
  options.__set_operation("backtest");
  options.__set_windows(6);
  EXPECT_THAT(node_error_of([&] { open(options); }), HasSubstr("max_windows"));
  options = {};
  options.__set_operation("detect_anomalies");
  options.__set_time_type("integer");
  options.__set_since("10");
  options.__set_level(0.9);
  EXPECT_THAT(forecast(options, {wave(30)}).results.at(0).message, HasSubstr("max_windows"));
  EXPECT_THAT(node_error_of([&] { forecast(integer_job(1), {wave(500'000)}); }),
              HasSubstr("max_frame_size"));
  EXPECT_EQ(forecast(integer_job(1), {wave(30)}).results.at(0).status, "ok");
}

TEST_F(LimitsTest, TheClientFitsItsCallsToTheFrameAndOnlyLargeSeriesAreRefused) {
  std::vector<api::Series> series = waves(40, 1000);
  series[3] = wave(1001);
  series[4] = wave(5000);
  const Results results = run(home.endpoint(), integer_job(2), series);
  EXPECT_THAT(results[3].status + results[3].message,
              AllOf(StartsWith("too_large"), HasSubstr("max_points")));
  EXPECT_THAT(results[4].status + results[4].message,
              AllOf(StartsWith("too_large"), HasSubstr("max_frame_size")));
  EXPECT_EQ(std::ranges::count(results, "ok", &api::SeriesResult::status), 38);
}

}  // namespace
}  // namespace ainode::test
