#include <gmock/gmock.h>

#include "ainode/node/scheduler/device_turns.h"
#include "ainode/node/scheduler/pool_scheduler.h"

namespace ainode::test {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;

Ticket ticket(RequestId id, JobId job, int64_t tokens, int64_t passes = 1) {
  return {id, job, {.passes = passes, .first_pass = {tokens}, .later_pass = {tokens}}};
}

std::vector<RequestId> pop(WaitingQueue& waiting, int count) {
  std::vector<RequestId> ids(count);
  for (RequestId& id : ids) id = waiting.pop().id;
  return ids;
}

TEST(WaitingQueue, ASmallJobPassesABulkOne) {
  WaitingQueue waiting;
  for (RequestId id = 1; id <= 50; ++id) waiting.push(ticket(id, 1, 10));
  pop(waiting, 20);
  waiting.push(ticket(100, 2, 10));
  EXPECT_THAT(pop(waiting, 2), testing::Contains(100));
}

TEST(WaitingQueue, JobsGetEqualSharesOfTokens) {
  WaitingQueue waiting;
  for (RequestId id = 0; id < 100; ++id) {
    waiting.push(ticket(id, 1, 40));
    waiting.push(ticket(100 + id, 2, 10));
  }
  EXPECT_EQ(std::ranges::count_if(pop(waiting, 50), [](RequestId id) { return id < 100; }), 10);
}

TEST(WaitingQueue, AStreamOfNewJobsDoesNotStarveAnOldOne) {
  WaitingQueue waiting;
  waiting.push(ticket(1, 1, 100));
  waiting.push(ticket(2, 1, 100));
  std::vector<RequestId> served;
  for (RequestId id = 10; id < 60; ++id) {
    waiting.push(ticket(id, id, 10));
    served.push_back(waiting.pop().id);
  }
  EXPECT_THAT(served, testing::Contains(2));
}

TEST(WaitingQueue, APausedJobKeepsItsRequests) {
  WaitingQueue waiting;
  waiting.push(ticket(1, 1, 10));
  waiting.set_paused(1, true);
  EXPECT_EQ(waiting.head(), nullptr);
  waiting.set_paused(1, false);
  EXPECT_EQ(waiting.pop().id, 1);
}

// A token takes one byte.
struct PoolSchedulerTest : testing::Test {
  BatchPlan next_batch() {
    pool.activate(waiting, /*may_refuse=*/true);
    return pool.plan_batch();
  }

  WaitingQueue waiting;
  PoolScheduler pool{
      {.work_bytes = 100, .max_running = 8, .max_batch_tokens = 1000, .message_bytes = 1000},
      {.bytes_per_token = 1}};
};

TEST_F(PoolSchedulerTest, AdmitsWhatFitsTheBudget) {
  for (RequestId id = 1; id <= 3; ++id) waiting.push(ticket(id, 1, 40));
  EXPECT_THAT(next_batch().starting, ElementsAre(1, 2));
  EXPECT_EQ(pool.reserved_bytes(), 80);
  pool.batch_done();
  EXPECT_EQ(pool.take_finished().size(), 2);
  EXPECT_THAT(next_batch().starting, ElementsAre(3));
}

TEST_F(PoolSchedulerTest, RefusesAtOnceWhatCanNeverFit) {
  waiting.push(ticket(1, 1, 101));
  waiting.push(ticket(2, 1, 100));
  EXPECT_THAT(next_batch().starting, ElementsAre(2));
  EXPECT_THAT(pool.take_finished(), ElementsAre(FieldsAre(1, Ending::kOverBudget, 101)));
}

TEST_F(PoolSchedulerTest, AShortRequestOvertakesALongRollout) {
  waiting.push(ticket(1, 1, 90, /*passes=*/10));
  waiting.push(ticket(0, 1, 90, /*passes=*/10));
  next_batch();
  pool.batch_done();
  waiting.push(ticket(2, 2, 90));
  for (int batch = 0; batch < 2; ++batch) {
    next_batch();
    pool.batch_done();
  }
  EXPECT_THAT(pool.take_finished(), ElementsAre(FieldsAre(2, Ending::kAnswered, 0)));
}

TEST_F(PoolSchedulerTest, AShortRequestTakesTheMemoryThatRolloutsLeave) {
  for (RequestId id = 1; id <= 3; ++id) {
    Ticket rollout = ticket(id, 1, 1, /*passes=*/5);
    rollout.work.state_bytes = 60;
    waiting.push(rollout);
  }
  next_batch();
  pool.batch_done();
  waiting.push(ticket(9, 2, 10));
  EXPECT_THAT(next_batch().starting, ElementsAre(9));
}

TEST_F(PoolSchedulerTest, OutOfMemoryShrinksTheBatch) {
  for (RequestId id = 1; id <= 4; ++id) waiting.push(ticket(id, 1, 20));
  EXPECT_EQ(next_batch().size.tokens, 80);
  pool.batch_out_of_memory(waiting);
  EXPECT_EQ(next_batch().size.tokens, 60);
  EXPECT_THAT(pool.take_finished(), IsEmpty());
}

TEST_F(PoolSchedulerTest, ALoneRequestOutOfMemoryGetsTheWholePoolBeforeItIsRefused) {
  waiting.push(ticket(1, 1, 20));
  next_batch();
  pool.batch_out_of_memory(waiting);
  // A helper or a smaller pool leaves that last try to the largest.
  pool.activate(waiting, /*may_refuse=*/false);
  EXPECT_EQ(pool.running(), 0);
  waiting.push(ticket(2, 1, 20));
  EXPECT_THAT(next_batch().starting, ElementsAre(1));
  EXPECT_EQ(pool.running(), 1);
  pool.batch_out_of_memory(waiting);
  EXPECT_THAT(pool.take_finished(), ElementsAre(FieldsAre(1, Ending::kOutOfMemory, 0)));
  EXPECT_THAT(next_batch().starting, ElementsAre(2));
}

TEST_F(PoolSchedulerTest, AnOversizedRequestYieldsAndKeepsItsMemory) {
  PoolLimits limits = pool.limits();
  limits.max_batch_tokens = 30;
  pool = {limits, pool.cost()};
  waiting.push(ticket(1, 1, 80));
  EXPECT_TRUE(next_batch().may_yield);
  pool.batch_yielded();
  waiting.push(ticket(2, 2, 15));
  waiting.push(ticket(3, 3, 15));
  const BatchPlan between = next_batch();
  EXPECT_THAT(between.starting, ElementsAre(2));
  EXPECT_THAT(between.kept, ElementsAre(1));
  EXPECT_EQ(pool.reserved_bytes(), 95);
}

TEST_F(PoolSchedulerTest, AWorkerThatGivesARequestToEachThreadGetsOneForEach) {
  PoolLimits limits = pool.limits();
  limits.max_batch_tokens = 10;
  limits.parallel_requests = 3;
  pool = {limits, pool.cost()};
  for (RequestId id = 1; id <= 4; ++id)
    waiting.push({id, 1, {.first_pass = {.tokens = 20, .rows = 1}}});
  const BatchPlan plan = next_batch();
  EXPECT_THAT(plan.starting, ElementsAre(1, 2, 3));
  EXPECT_FALSE(plan.may_yield);
}

TEST_F(PoolSchedulerTest, OneBatchLeavesHalfOfMaxRunningToTheNext) {
  PoolLimits limits = pool.limits();
  limits.max_batches_in_flight = 2;
  pool = {limits, pool.cost()};
  for (RequestId id = 1; id <= 9; ++id) waiting.push(ticket(id, 1, 1));
  EXPECT_THAT(next_batch().starting, ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(next_batch().starting, ElementsAre(5, 6, 7, 8));
}

TEST_F(PoolSchedulerTest, ABatchMayFillAMessageThatOneRequestMayNot) {
  PoolLimits limits = pool.limits();
  limits.most_request_bytes = 400;
  pool = {limits, pool.cost()};
  for (const int64_t bytes : {401, 400, 399, 398})
    waiting.push({static_cast<RequestId>(bytes), 1, {.first_pass = {1}, .output_bytes = bytes}});
  EXPECT_THAT(next_batch().starting, ElementsAre(400, 399));
  EXPECT_THAT(pool.take_finished(), ElementsAre(FieldsAre(401, Ending::kOverMessage, 401)));
}

TEST_F(PoolSchedulerTest, TwoBatchesInFlightShareTheirMemoryAndEndInOrder) {
  PoolLimits limits = pool.limits();
  limits.max_batches_in_flight = 2;
  pool = {limits, pool.cost()};
  for (RequestId id = 1; id <= 3; ++id) waiting.push(ticket(id, 1, 70));
  EXPECT_THAT(next_batch().starting, ElementsAre(1));
  EXPECT_THAT(next_batch().starting, ElementsAre(2));
  EXPECT_TRUE(next_batch().empty());
  EXPECT_EQ(pool.reserved_bytes(), 70);
  pool.batch_done();
  EXPECT_THAT(pool.take_finished(), ElementsAre(FieldsAre(1, Ending::kAnswered, 0)));
  EXPECT_THAT(next_batch().starting, ElementsAre(3));
}

TEST_F(PoolSchedulerTest, ARequestThatKillsWorkersFailsAlone) {
  for (RequestId id = 1; id <= 2; ++id) waiting.push(ticket(id, 1, 10));
  for (BatchPlan plan = next_batch(); !plan.empty(); plan = next_batch()) {
    std::ranges::count(plan.starting, 1) > 0 ? pool.worker_died(waiting, Death::kCrashed)
                                             : pool.batch_done();
  }
  EXPECT_THAT(pool.take_finished(),
              testing::UnorderedElementsAre(FieldsAre(1, Ending::kKillsWorkers, 0),
                                            FieldsAre(2, Ending::kAnswered, 0)));
}

TEST_F(PoolSchedulerTest, ABatchIsUnwantedOnceAllItsJobsAreCancelled) {
  waiting.push(ticket(1, 1, 10));
  waiting.push(ticket(2, 2, 10));
  next_batch();
  pool.cancel_job(1);
  EXPECT_FALSE(pool.batch_is_unwanted(0));
  pool.cancel_job(2);
  EXPECT_TRUE(pool.batch_is_unwanted(0));
  pool.batch_cancelled();
  EXPECT_EQ(pool.running(), 0);
}

TEST(DeviceTurns, PoolsGetEqualSharesOfTime) {
  DeviceTurns turns;
  std::vector<double> used(2);
  for (int turn = 0; turn < 500; ++turn) {
    std::vector<int> pools = {0, 1};
    turns.rank(pools);
    const double seconds = pools[0] == 0 ? 0.4 : 0.1;
    turns.begin(pools[0]);
    for (int part = 0; part < 4; ++part) turns.charge(pools[0], seconds / 4);
    used[pools[0]] += seconds;
  }
  EXPECT_NEAR(used[0], used[1], 0.5);
}

}  // namespace
}  // namespace ainode::test
