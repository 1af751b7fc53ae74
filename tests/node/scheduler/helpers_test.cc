// How a model's backlog spreads over the parts of a divided CPU, with fake time and workers.

#include "ainode/common/base/log.h"
#include "tests/node/scheduler/fake_world.h"

namespace ainode::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;
using testing::SizeIs;

constexpr int64_t kBulk = 2000;

struct Inbox final : AnswerSink {
  void on_queued(int64_t /*position*/) override {}
  void on_running() override {}
  void on_batch(int64_t /*bytes*/) override {}
  void on_failure(const Error& error) override { ADD_FAILURE() << error.what(); }
  void on_answer(Answer answer) override { answers += answer.reason.empty() ? 1 : 0; }

  int64_t answers = 0;
};

// Four parts. A fake model's pool takes just over 1 GiB by default.
std::vector<DeviceOptions> four_parts(int64_t bytes_each = 8 * kGiB) {
  std::vector<DeviceOptions> parts(4, {.memory_bytes = bytes_each, .threads = 16});
  for (int i = 0; i < 4; ++i) parts[i].name = part_name("cpu", i);
  return parts;
}

struct Helpers : testing::Test {
  void start(std::vector<DeviceOptions> devices, std::vector<PoolOptions> pools = {}) {
    FLAGS_minloglevel = google::GLOG_FATAL;
    const auto count = [this](const PoolOptions& pool, int64_t /*tokens*/, int64_t requests) {
      served[pool.model][pool.device] += requests;
    };
    dispatcher = std::make_unique<Dispatcher>(
        world, DispatcherOptions{.devices = std::move(devices),
                                 .pools = std::move(pools),
                                 .events = {count, [](auto&&...) {}, [](auto&&...) {}}});
    world.dispatcher = dispatcher.get();
  }

  LocalModel model(const std::string& id) {
    return {id, "folder", std::make_shared<FakeSpec>(world)};
  }
  std::shared_ptr<Inbox> submit(const std::string& id, int64_t count) {
    const auto inbox = std::make_shared<Inbox>();
    Submission submission{++last_job, inbox, model(id)};
    for (; count > 0; --count) {
      const int64_t index = std::ssize(world.requests);
      world.requests.push_back({last_job, id, {.passes = 1, .first_pass = {8, 64}}});
      submission.requests.push_back({index, {.shape = {.context_length = index}}});
    }
    dispatcher->submit(std::move(submission));
    return inbox;
  }
  void finish(const std::string& id, int64_t count) {
    const std::shared_ptr<Inbox> inbox = submit(id, count);
    for (int tick = 0; tick < 10'000 && inbox->answers < count; ++tick) world.pass(0.01);
    ASSERT_EQ(inbox->answers, count);
  }
  void load(const std::string& id, const std::string& device) {
    std::promise<void> promise;
    std::future<void> ready = promise.get_future();
    dispatcher->load({model(id), device, std::move(promise)});
    world.pass(2);
    ASSERT_EQ(ready.wait_for(Seconds(0)), std::future_status::ready);
    ready.get();
  }
  std::vector<PoolStatus> pools_of(const std::string& id) const {
    std::vector<PoolStatus> pools = dispatcher->status().pools;
    std::erase_if(pools, [&](const PoolStatus& pool) { return !pool.serves(id); });
    return pools;
  }

  Tally tally;
  World world{1, tally};
  JobId last_job = 0;
  // Requests, by model and device.
  std::map<std::string, std::map<std::string, int64_t>> served;
  std::unique_ptr<Dispatcher> dispatcher;
};

TEST_F(Helpers, ABulkJobUsesEveryPartWithTheSettingsOfItsPool) {
  std::vector<DeviceOptions> devices = four_parts();
  devices.push_back({"cuda:0", {}, 8 * kGiB, "GPU"});
  start(devices, {{.model = "a",
                   .device = "cpu/2",
                   .memory_bytes = 3 * kGiB,
                   .max_step_tokens = 80,
                   .precision = Precision::kInt8}});
  finish("a", kBulk);
  EXPECT_THAT(
      served["a"],
      AllOf(SizeIs(4), Each(testing::Pair(testing::StartsWith("cpu/"), testing::Gt(kBulk / 8)))));
  EXPECT_THAT(pools_of("a"), Each(AllOf(Field(&PoolStatus::precision, Precision::kInt8),
                                        Field(&PoolStatus::budget_bytes, 3 * kGiB),
                                        Field(&PoolStatus::max_step_tokens, 80))));
}

TEST_F(Helpers, LoneQueriesStartNone) {
  start(four_parts());
  for (int query = 0; query < 100; ++query) finish("a", 1);
  EXPECT_THAT(pools_of("a"), SizeIs(1));
}

TEST_F(Helpers, LoneQueriesStayWithTheirOwnPoolAfterABulkJob) {
  start(four_parts());
  load("a", "cpu/3");
  finish("a", kBulk);
  served.clear();
  for (int query = 0; query < 20; ++query) finish("a", 1);
  EXPECT_THAT(served["a"], ElementsAre(testing::Key("cpu/3")));
}

TEST_F(Helpers, DeclaredDevicesGetNone) {
  start({{"cpu:0", {}, 8 * kGiB}, {"cpu:1", {}, 8 * kGiB}});
  finish("a", kBulk);
  EXPECT_THAT(served["a"], SizeIs(1));
}

TEST_F(Helpers, TheyLeaveAPartToItsOwnPoolWhileThatHasWork) {
  start(four_parts());
  const std::shared_ptr<Inbox> first = submit("a", 10 * kBulk);
  world.pass(2);
  ASSERT_THAT(pools_of("a"), SizeIs(4));
  const std::shared_ptr<Inbox> second = submit("b", 10 * kBulk);
  world.pass(2);
  served.clear();
  world.pass(2);
  EXPECT_THAT(served["a"],
              ElementsAre(testing::Key("cpu/0"), testing::Key("cpu/2"), testing::Key("cpu/3")));
  EXPECT_THAT(served["b"],
              ElementsAre(testing::Key("cpu/1"), testing::Key("cpu/2"), testing::Key("cpu/3")));
  dispatcher->cancel(last_job);
  for (SimulatedRequest& request : world.requests) request.is_open = request.job != last_job;
  world.pass(2);
  EXPECT_THAT(served["a"], SizeIs(4));
}

TEST_F(Helpers, TheyGiveUpTheirMemoryAtOnceAndComeBackWhenItIsUnused) {
  start(four_parts(1200 * kMiB));
  const std::shared_ptr<Inbox> bulk = submit("a", 60 * kBulk);
  world.pass(1.5);
  ASSERT_THAT(pools_of("a"), SizeIs(4));
  const std::shared_ptr<Inbox> lone = submit("b", 1);
  world.pass(1.2);
  EXPECT_EQ(lone->answers, 1);
  EXPECT_EQ(pools_of("b").at(0).budget_bytes, pools_of("a").at(0).budget_bytes);
  world.pass(20);
  EXPECT_THAT(pools_of("a"), SizeIs(3));
  world.pass(15);
  EXPECT_THAT(pools_of("a"), SizeIs(4));
}

TEST_F(Helpers, OneThatCannotStartFailsNoJobAndIsNotTriedAgainAndAgain) {
  start(four_parts());
  world.broken_device = "cpu/3";
  finish("a", 5 * kBulk);
  EXPECT_THAT(served["a"], SizeIs(3));
  ASSERT_THAT(pools_of("a"), SizeIs(3));
  world.broken_device.clear();
  world.pass(60);
  finish("a", kBulk);
  EXPECT_EQ(pools_of("a").at(3).id, 4);
}

TEST_F(Helpers, ALoadKeepsOnePoolAndTheHelpersLeaveWithThat) {
  start(four_parts());
  finish("a", kBulk);
  load("a", "cpu");
  const std::vector<PoolStatus> pools = pools_of("a");
  ASSERT_THAT(pools, SizeIs(4));
  EXPECT_EQ(std::ranges::count(pools, false, &PoolStatus::on_demand), 1);
  dispatcher->unload(pools[0].id, "a");
  world.pass(1);
  EXPECT_THAT(pools_of("a"), IsEmpty());
}

TEST_F(Helpers, ALoadOnAPartTakesTheHelpersPlace) {
  start(four_parts());
  finish("a", kBulk);
  load("a", "cpu/2");
  EXPECT_THAT(pools_of("a"), SizeIs(4));
  EXPECT_THAT(pools_of("a").back(),
              AllOf(Field(&PoolStatus::device, "cpu/2"), Field(&PoolStatus::on_demand, false)));
}

TEST_F(Helpers, AConfiguredPoolIsLoadedAgainOnAnyPartThatHasRoom) {
  start(four_parts(2 * kGiB), {{.model = "a", .device = "cpu/0", .memory_bytes = 2 * kGiB}});
  dispatcher->unload(0, "a");
  load("b", "cpu/0");
  load("a", "");
  load("a", "cpu");
  EXPECT_THAT(pools_of("a"), ElementsAre(Field(&PoolStatus::budget_bytes, 2 * kGiB)));
}

}  // namespace
}  // namespace ainode::test
