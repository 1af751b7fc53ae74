// The node's own memory, under more work than max_queued_memory has room for.

#include "tests/support/api_client.h"
#include "tests/support/forecasts.h"

namespace ainode::test {
namespace {

using testing::AllOf;
using testing::AnyOf;
using testing::Contains;
using testing::Each;
using testing::HasSubstr;
using testing::StartsWith;

struct QueuedMemory : ApiClient {
  static constexpr int64_t kLimitBytes = 32 * kMiB;
  static constexpr int kJobs = 24;

  QueuedMemory() : ApiClient("[limits]\nmax_queued_memory = '32MiB'\n") {}

  // The outcome of each.
  static std::vector<std::string> at_once(const std::function<std::string()>& job) {
    std::vector<std::future<std::string>> running(kJobs);
    for (auto& each : running) each = std::async(std::launch::async, job);
    std::vector<std::string> outcomes(kJobs);
    std::ranges::transform(running, outcomes.begin(), &std::future<std::string>::get);
    return outcomes;
  }

  void expect_within_bound() const {
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
    EXPECT_LT(peak_resident_bytes(home.status().pid), 2 * kLimitBytes + 100 * kMiB);
#endif
  }

  const api::Series long_series = wave(400'000);
};

TEST_F(QueuedMemory, JobsOnLongSeriesAllFinish) {
  api::JobOptions options = integer_job(5);
  options.__set_operation("evaluate");
  options.__set_windows(2);
  EXPECT_THAT(at_once([&] { return run(home.endpoint(), options, {long_series}).at(0).status; }),
              Each("ok"));
  expect_within_bound();
}

TEST_F(QueuedMemory, WholeCallsFinishOrAreToldToTryAgain) {
  const api::ForecastRequest request = request_for(integer_job(5), {long_series});
  const std::vector<std::string> outcomes = at_once([&] {
    const auto own =
        std::make_shared<thrift::transport::TSocket>(home.endpoint().address.socket_path);
    own->open();
    api::ForecastReply reply;
    return node_error_of([&] {
      api::ForecasterClient(std::make_shared<thrift::protocol::TBinaryProtocol>(
                                std::make_shared<thrift::transport::TFramedTransport>(own)))
          .forecast(reply, request);
    });
  });
  EXPECT_THAT(outcomes,
              AllOf(Contains("(no error)"), Each(AnyOf("(no error)", HasSubstr("try again")))));
  expect_within_bound();
}

TEST_F(QueuedMemory, JobsWithLargeResultsAllFinish) {
  api::JobOptions options = job_for("naive", 5000);
  options.__set_operation("backtest");
  options.__set_windows(30);
  options.__set_stride(1);
  EXPECT_THAT(at_once([&] { return run(home.endpoint(), options, {wave(5100)}).at(0).status; }),
              Each("ok"));
  expect_within_bound();
}

TEST_F(QueuedMemory, ASmallCallPassesJobsThatWaitForRoom) {
  // Each keeps its series, since nobody collects its windows.
  api::JobOptions options = integer_job(5);
  options.__set_operation("backtest");
  options.__set_windows(2000);
  max_wait_ms = 0;
  std::vector<std::string> jobs;
  api::ExchangeReply reply;
  do {
    ASSERT_LT(jobs.size(), 8);
    jobs.push_back(open(options));
    ASSERT_TRUE(eventually([&] { return exchange(jobs.back(), 0, {}).credit > 0; }));
    reply = exchange(jobs.back(), 0, {long_series});
  } while (reply.accepted == 1);
  EXPECT_EQ(reply.credit, 0);
  EXPECT_EQ(run(home.endpoint(), integer_job(5), {wave(500)}).at(0).status, "ok");

  const std::string waiting = jobs.back();
  jobs.pop_back();
  for (const std::string& job : jobs) client.close_job(job);
  // The event loop keeps a closed job for as long as it takes to hand it a batch's answers.
  EXPECT_TRUE(eventually([&] { return exchange(waiting, 0, {}).credit > 0; }));
  EXPECT_EQ(exchange(waiting, 0, {long_series}).accepted, 1);
  client.close_job(waiting);
}

TEST_F(QueuedMemory, RefusedFramesHoldNextToNothing) {
  const std::string start = as_frame(std::string(30 * kMiB, 'x')).substr(0, 8 * kKiB);
  std::vector<std::unique_ptr<thrift::transport::TSocket>> senders(800);
  for (auto& sender : senders) {
    sender = std::make_unique<thrift::transport::TSocket>(home.endpoint().address.socket_path);
    sender->open();
    sender->write(reinterpret_cast<const uint8_t*>(start.data()), start.size());
  }
  for (const auto& sender : senders) EXPECT_TRUE(sender->peek()) << "it should be told why";
  expect_within_bound();
}

TEST_F(QueuedMemory, ASeriesThatCouldNeverFitIsTooLarge) {
  api::JobOptions options = job_for("naive", 5);
  options.__set_operation("backtest");
  const Results results = run(home.endpoint(), options, {wave(650'000), wave(1'000'000), wave(50)});
  for (const int i : {0, 1}) {
    EXPECT_THAT(results[i].status + results[i].message,
                AllOf(StartsWith("too_large"), HasSubstr("max_queued_memory")));
  }
  EXPECT_EQ(results[2].status, "ok");
}

}  // namespace
}  // namespace ainode::test
