// Drives the real scheduler with random work and faults. A seed replays a run exactly.

#include <gmock/gmock.h>

#include <map>
#include <random>
#include <set>

#include "ainode/scheduler/pool_scheduler.h"

namespace ainode::test {
namespace {

constexpr JobId kJobs = 6;

class Simulation {
 public:
  explicit Simulation(int seed) : random_(seed) {
    pools_.resize(between(1, 3));
    for (Pool& pool : pools_) {
      pool.scheduler.emplace(PoolLimits{.work_bytes = kWorkBytes,
                                        .max_running = between(1, 30),
                                        .max_step_tokens = between(20, 600),
                                        .message_bytes = 2000,
                                        .message_bytes_per_request = 8},
                             StepCost{100, 10, 0.01});
    }
  }

  void run_with_faults(int rounds) {
    for (int round = 0; round < rounds; ++round) {
      const int64_t dice = between(0, 99);
      if (dice < 30) submit();
      if (dice == 30) cancel(between(1, kJobs));
      if (dice > 95) waiting_.set_paused(between(1, kJobs), between(0, 1) == 0);
      advance(pools_[between(0, std::ssize(pools_) - 1)], /*with_faults=*/true);
    }
  }

  void run_until_all_is_answered() {
    for (JobId job = 1; job <= kJobs; ++job) waiting_.set_paused(job, false);
    for (int round = 0; round < 20'000 && !open_.empty(); ++round) {
      for (Pool& pool : pools_) advance(pool, /*with_faults=*/false);
    }
    EXPECT_THAT(open_, testing::IsEmpty());
    EXPECT_EQ(waiting_.size(), 0);
    EXPECT_GT(answered_, 0);
  }

 private:
  static constexpr int64_t kWorkBytes = 4000;

  struct Pool {
    std::optional<PoolScheduler> scheduler;
    std::vector<RequestId> step;
    // What its worker holds: the passes done of each request.
    std::map<RequestId, int64_t> passes;
  };

  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random_() % (high - low + 1));
  }

  void submit() {
    const auto pass = [&] {
      const int64_t tokens = between(1, between(0, 9) == 0 ? 450 : 40);
      return PassSize{tokens, tokens * tokens};
    };
    const Ticket ticket{
        ++last_id_,
        static_cast<JobId>(between(1, kJobs)),
        {between(1, 4), pass(), pass(), between(0, 300), between(0, 2010), between(0, 500)}};
    waiting_.push(ticket);
    open_.emplace(ticket.id, ticket);
  }

  void cancel(JobId job) {
    waiting_.remove_job(job);
    for (Pool& pool : pools_) pool.scheduler.value().cancel_job(job);
    std::erase_if(open_, [&](const auto& entry) { return entry.second.job == job; });
  }

  void advance(Pool& pool, bool with_faults) {
    PoolScheduler& scheduler = pool.scheduler.value();
    if (pool.step.empty()) {
      begin_step(pool, scheduler);
    } else {
      end_step(pool, scheduler, with_faults ? between(0, 39) : 39);
    }
    ASSERT_LE(scheduler.reserved_bytes(), kWorkBytes);
    ASSERT_LE(scheduler.running(), scheduler.limits().max_running);
    for (const FinishedRequest& finished : scheduler.take_finished()) {
      const auto request = open_.extract(finished.id);
      ASSERT_FALSE(request.empty()) << "answered twice, or after its job was cancelled";
      if (finished.ending != Ending::kAnswered) continue;
      ASSERT_EQ(pool.passes.at(finished.id), request.mapped().work.passes);
      ++answered_;
    }
  }

  void begin_step(Pool& pool, PoolScheduler& scheduler) {
    scheduler.activate(waiting_, /*may_refuse=*/true);
    const StepPlan plan = scheduler.plan_step();
    if (plan.empty()) return;
    std::map<RequestId, int64_t> held;
    for (const RequestId id : plan.kept) held[id] = pool.passes.at(id);
    for (const RequestId id : plan.starting) ASSERT_TRUE(held.emplace(id, 0).second);
    pool.passes = held;
    pool.step = plan.starting;
    pool.step.insert(pool.step.end(), plan.continuing.begin(), plan.continuing.end());

    // Summed again here, from what the worker would hold.
    PassSize size;
    int64_t state_bytes = 0;
    for (const auto& [id, passes] : held) state_bytes += open_.at(id).work.state_bytes;
    for (const RequestId id : pool.step) {
      const Work& work = open_.at(id).work;
      size = size + (held.at(id) == 0 ? work.first_pass : work.later_pass);
    }
    ASSERT_LE(state_bytes + scheduler.cost().bytes(size), kWorkBytes);
    ASSERT_TRUE(pool.step.size() == 1 || size.tokens <= scheduler.limits().max_step_tokens);
  }

  void end_step(Pool& pool, PoolScheduler& scheduler, int64_t dice) {
    if (dice == 0) {
      scheduler.worker_died(waiting_);
      pool.passes.clear();
    } else if (dice == 1 && scheduler.cost().bytes_per_token < 30) {
      scheduler.step_out_of_memory(waiting_);
    } else if (scheduler.step_is_unwanted()) {
      scheduler.step_cancelled();
    } else {
      for (const RequestId id : pool.step) ++pool.passes.at(id);
      scheduler.step_done();
    }
    pool.step.clear();
  }

  std::mt19937_64 random_;
  WaitingQueue waiting_;
  std::vector<Pool> pools_;
  std::map<RequestId, Ticket> open_;
  RequestId last_id_ = 0;
  int64_t answered_ = 0;
};

TEST(Simulation, EveryRequestEndsOnceAndNoStepPassesTheBudget) {
  for (int seed = 1; seed <= 300 && !HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Simulation simulation(seed);
    simulation.run_with_faults(1500);
    simulation.run_until_all_is_answered();
  }
}

}  // namespace
}  // namespace ainode::test
