// The native API, through Thrift's own client.

#include <thread>

#include "ainode/common/base/packed.h"
#include "gen/ainode_constants.h"
#include "tests/support/api_client.h"
#include "tests/support/forecasts.h"

namespace ainode::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;
using testing::StartsWith;

struct ApiTest : ApiClient {
  ApiTest() : ApiClient("[limits]\nmax_jobs = 3\nmax_queued_memory = '1MiB'\n") {}
};

TEST_F(ApiTest, TheHandshakeGivesVersionAndCapabilities) {
  api::HandshakeReply reply;
  client.handshake(reply, {});
  EXPECT_EQ(reply.api_version, api::g_ainode_constants.API_VERSION);
  EXPECT_THAT(reply.capabilities, Contains("horizon"));
}

TEST_F(ApiTest, OneCallAnswersInOrderWithAStatusForEachSeries) {
  api::Series ragged = wave(30);
  ragged.values.resize(80);
  const api::ForecastReply reply =
      forecast(integer_job(2), {wave(2000, 1), wave(2), ragged, wave(20, 5)});
  EXPECT_THAT(reply.model, StartsWith(kSmallModel + "@"));
  ASSERT_THAT(reply.results, SizeIs(4));
  EXPECT_THAT(unpack<int64_t>(reply.results[0].times, ""), ElementsAre(2000, 2001));
  EXPECT_NEAR(unpack<double>(reply.results[0].forecast, "").at(0), 100, 15);
  EXPECT_EQ(reply.results[1].status, "too_short");
  EXPECT_EQ(reply.results[2].status, "bad_value");
  EXPECT_NEAR(unpack<double>(reply.results[3].forecast, "").at(0), 500, 15);
  EXPECT_EQ(home.status().jobs, 0);
}

TEST_F(ApiTest, SummedSeriesEndWhereTheWholeInputDoes) {
  api::JobOptions options = job_for("naive", 1);
  options.__set_duplicates("sum");
  const auto first_time = [](const api::SeriesResult& result) {
    return unpack<int64_t>(result.times, "").at(0);
  };
  EXPECT_EQ(first_time(forecast(options, {wave(10), wave(30)}).results.at(0)), 30);
  const auto first_time_by_exchange = [&] {
    const std::string job = open(options);
    const int64_t time = first_time(exchange(job, 0, {wave(10)}).results.at(0));
    client.close_job(job);
    return time;
  };
  EXPECT_EQ(first_time_by_exchange(), 10);
  options.__set_latest_times(pack<int64_t>({28, 29}));
  EXPECT_EQ(first_time_by_exchange(), 30);
}

TEST_F(ApiTest, ABacktestGivesItsWindowsOldestFirst) {
  api::JobOptions options = integer_job(2);
  options.__set_operation("backtest");
  options.__set_windows(3);
  const std::vector<api::SeriesResult> windows = forecast(options, {wave(8)}).results.at(0).windows;
  ASSERT_THAT(windows, SizeIs(3));
  EXPECT_EQ(windows[0].status, "too_short");
  EXPECT_EQ(windows[2].cutoff, 5);
  EXPECT_THAT(unpack<int64_t>(windows[2].times, ""), ElementsAre(6, 7));
  EXPECT_EQ(windows[2].actual, wave(8).values.substr(6 * sizeof(double)));
}

TEST_F(ApiTest, RepeatingAnExchangeIsHarmless) {
  const std::string job = open(integer_job(3));
  const api::ExchangeReply first = exchange(job, 0, {wave(50)});
  const api::ExchangeReply again = exchange(job, 0, {wave(50)});
  EXPECT_EQ(again.accepted, 1);
  ASSERT_THAT(first.results, SizeIs(1));
  EXPECT_EQ(again.results, first.results);

  const api::ExchangeReply last = exchange(job, 0, {wave(50), wave(60)}, 1, /*end_of_input=*/true);
  EXPECT_EQ(last.results.at(0).index, 1);
  EXPECT_EQ(last.status.state, "completed");
  client.close_job(job);
  client.close_job(job);
  EXPECT_THAT(node_error_of([&] { exchange(job, 0, {}); }), StartsWith("unknown_job"));
}

TEST_F(ApiTest, AFullNodeTakesOnlyWhatItHasRoomForAndLosesNothing) {
  const std::vector<api::Series> many(300, wave(1000));
  const std::string job = open(integer_job(3));
  // Waits for the model, and then for no answer, which would free its request's room.
  exchange(job, 0, {});
  max_wait_ms = 0;
  const api::ExchangeReply reply = exchange(job, 0, many);
  EXPECT_THAT(reply.accepted, AllOf(testing::Gt(0), testing::Lt(150)));
  EXPECT_EQ(reply.credit, 0);
  // The first job now holds all the room, and never acknowledges.
  for (const api::SeriesResult& result : forecast(integer_job(3), many).results) {
    EXPECT_EQ(result.status, "ok");
  }
  client.close_job(job);
}

TEST_F(ApiTest, MisuseIsNamed) {
  EXPECT_THAT(node_error_of([&] { open({}); }),
              StartsWith("invalid_argument: horizon is required"));
  const std::vector jobs = {open(integer_job(1)), open(integer_job(1)), open(integer_job(1))};
  EXPECT_THAT(node_error_of([&] { open(integer_job(1)); }),
              AllOf(StartsWith("resource_exhausted"), HasSubstr("max_jobs")));
  EXPECT_THAT(node_error_of([&] { exchange(jobs[0], 5, {}); }), HasSubstr("sequence is 5"));
  EXPECT_THAT(node_error_of([&] { exchange(jobs[0], 0, {}, 2); }), HasSubstr("acknowledged is 2"));
  api::Series broken = wave(5);
  broken.times += 'x';
  EXPECT_THAT(node_error_of([&] { exchange(jobs[0], 0, {broken}); }),
              HasSubstr("times has 41 bytes"));
  for (const std::string& job : jobs) client.close_job(job);
}

TEST_F(ApiTest, OnlyCallsKeepAJobAlive) {
  api::JobOptions options = integer_job(1);
  options.__set_lease_ms(1000);
  const std::string job = open(options);
  for (int call = 0; call < 15; ++call) {
    std::this_thread::sleep_for(Milliseconds(100));
    EXPECT_FALSE(exchange(job, 0, {}).status.__isset.error);
  }
  EXPECT_TRUE(eventually([&] { return home.status().jobs == 0; }));
  EXPECT_THAT(home.log(), HasSubstr("its client fell silent"));
}

TEST_F(ApiTest, HangingUpCancelsAOneCallForecast) {
  client.send_forecast(request_for(integer_job(5000), std::vector(200, wave(2000))));
  ASSERT_TRUE(eventually([&] { return home.status().jobs == 1; }));
  socket->close();
  EXPECT_TRUE(eventually([&] { return home.status().jobs == 0; }, 10));
}

TEST_F(ApiTest, ATimeoutFailsTheJob) {
  api::JobOptions options = integer_job(5000);
  options.__set_timeout(0.3);
  EXPECT_THAT(node_error_of([&] { forecast(options, std::vector(200, wave(2000))); }),
              StartsWith("deadline_exceeded"));
}

}  // namespace
}  // namespace ainode::test
