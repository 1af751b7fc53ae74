// Drives the real queues, schedulers and turns with random work and faults. A seed replays a run.

#include <gmock/gmock.h>

#include <map>
#include <random>

#include "ainode/node/scheduler/device_turns.h"
#include "ainode/node/scheduler/pool_scheduler.h"

namespace ainode::test {
namespace {

constexpr int64_t kJobs = 6;
constexpr int64_t kWorkBytes = 4000;
constexpr BatchCost kCost{100, 10, 0.01, 2};
// A job with work sees a request end within this many batches of the whole node, whatever else
// comes.
constexpr int64_t kMostBatchesWithoutProgress = 3000;

struct Tally {
  std::map<Ending, int64_t> endings;
  int64_t submitted = 0;
  int64_t cancelled = 0;
  int64_t deaths = 0;
  int64_t yields = 0;
  int64_t longest_wait_batches = 0;
};

// What a worker would hold, worked out from the plans alone.
struct Worker {
  struct Held {
    Work work;
    int64_t passes_done = 0;
    bool is_mid_pass = false;

    PassSize next_pass() const { return passes_done == 0 ? work.first_pass : work.later_pass; }
  };
  struct Batch {
    std::vector<RequestId> ids;
    bool may_yield = false;
  };

  std::map<RequestId, Held> held;
  std::deque<Batch> batches;
};

class Simulation {
 public:
  Simulation(int seed, Tally& tally)
      : random_(seed), tally_(tally), models_(between(1, 2)), devices_(between(1, 2)) {
    const int64_t count = std::ssize(models_) + between(0, 2);
    for (int64_t i = 0; i < count; ++i) {
      const PoolLimits limits{kWorkBytes, between(1, 30), between(20, 600), 2000, 8, between(1, 2)};
      pools_.push_back({{limits, kCost}, &models_[i % models_.size()]});
      devices_[between(0, std::ssize(devices_) - 1)].pools.push_back(i);
    }
  }

  // Work keeps coming until the last request, so that nothing is served merely because the rest is
  // done.
  void run(RequestId requests) {
    while ((last_id_ < requests || !open_.empty()) && !testing::Test::HasFailure()) {
      if (last_id_ < requests) disturb();
      Device& device = devices_[between(0, std::ssize(devices_) - 1)];
      if (!begin_batch(device)) end_batch(device);
      check_progress();
    }
    for (const WaitingQueue& waiting : models_) EXPECT_EQ(waiting.size(), 0);
  }

 private:
  struct Pool {
    PoolScheduler scheduler;
    WaitingQueue* waiting;
    Worker worker;
  };
  struct Device {
    std::vector<int> pools;
    DeviceTurns turns;
    std::optional<int> pool_in_turn;
  };
  struct Job {
    int64_t open = 0;
    int64_t paused_until = 0;
    int64_t last_progress = 0;
  };
  struct Open {
    Ticket ticket;
    bool is_poison = false;
  };

  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random_() % (high - low + 1));
  }
  bool one_in(int64_t count) { return between(1, count) == 1; }
  WaitingQueue& queue_of(JobId job) { return models_[job % models_.size()]; }

  void disturb() {
    const JobId job = between(0, kJobs - 1);
    // The first two are bulk jobs, and the rest come and go.
    for (int64_t more = job < 2 ? 30 - jobs_[job].open : between(-3, 2) - jobs_[job].open; more > 0;
         --more)
      submit(job);
    if (one_in(400)) cancel(job);
    if (one_in(300)) {
      queue_of(job).set_paused(job, true);
      jobs_[job].paused_until = batches_ + between(1, 50);
    }
    if (one_in(1000)) kill_worker(pools_[between(0, std::ssize(pools_) - 1)], Death::kKilled);
  }

  void submit(JobId job) {
    const auto pass = [&](int64_t cached) {
      const int64_t tokens = between(1, one_in(10) ? 320 : 40);
      return PassSize{tokens, tokens * tokens, cached};
    };
    const Work work{.passes = one_in(3) ? between(2, 6) : 1,
                    .first_pass = pass(0),
                    .later_pass = pass(between(0, 50)),
                    .state_bytes = between(0, one_in(20) ? 2500 : 200),
                    .input_bytes = between(0, one_in(20) ? 2100 : 300),
                    .output_bytes = between(0, 300)};
    const Ticket ticket{++last_id_, job, work};
    queue_of(job).push(ticket);
    open_.emplace(ticket.id, Open{ticket, one_in(2000)});
    if (jobs_[job].open++ == 0) jobs_[job].last_progress = batches_;
    ++tally_.submitted;
  }

  void cancel(JobId job) {
    queue_of(job).remove_job(job);
    for (Pool& pool : pools_) pool.scheduler.cancel_job(job);
    tally_.cancelled +=
        std::erase_if(open_, [&](const auto& entry) { return entry.second.ticket.job == job; });
    jobs_[job].open = 0;
  }

  bool begin_batch(Device& device) {
    std::vector<int> ranked = device.pools;
    device.turns.rank(ranked);
    for (const int number : ranked) {
      if (device.pool_in_turn.value_or(number) != number) return false;
      Pool& pool = pools_[number];
      pool.scheduler.activate(*pool.waiting, /*may_refuse=*/true);
      collect(pool);
      const BatchPlan plan = pool.scheduler.plan_batch();
      if (plan.empty()) continue;
      send(pool, plan);
      device.turns.begin(number);
      device.pool_in_turn = number;
      return true;
    }
    return false;
  }

  void send(Pool& pool, const BatchPlan& plan) {
    Worker& worker = pool.worker;
    std::erase_if(worker.held, [&](const auto& entry) {
      return std::ranges::count(plan.kept, entry.first) == 0;
    });
    Worker::Batch batch{plan.continuing, plan.may_yield};
    for (const RequestId id : plan.starting) {
      ASSERT_TRUE(worker.held.emplace(id, Worker::Held{open_.at(id).ticket.work}).second);
      batch.ids.push_back(id);
    }
    PassSize size;
    for (const RequestId id : batch.ids) size = size + worker.held.at(id).next_pass();
    for (const Worker::Batch& earlier : worker.batches)
      ASSERT_TRUE(std::ranges::find_first_of(earlier.ids, batch.ids) == earlier.ids.end());
    int64_t bytes = kCost.bytes(size);
    for (const auto& [id, held] : worker.held) {
      bytes += held.work.state_bytes;
      if (held.is_mid_pass && id != batch.ids[0]) bytes += kCost.bytes(held.next_pass());
    }
    const PoolLimits& limits = pool.scheduler.limits();
    ASSERT_LE(bytes, pool.scheduler.reserved_bytes());
    ASSERT_TRUE(size.tokens <= limits.max_batch_tokens ||
                (plan.may_yield && batch.ids.size() == 1));
    worker.held.at(batch.ids[0]).is_mid_pass = plan.may_yield;
    worker.batches.push_back(batch);
    ASSERT_LE(std::ssize(worker.batches), limits.max_batches_in_flight);
  }

  void end_batch(Device& device) {
    ++batches_;
    if (!device.pool_in_turn) return;
    Pool& pool = pools_[*device.pool_in_turn];
    device.turns.charge(*device.pool_in_turn, static_cast<double>(between(1, 10)));
    if (!pool.worker.batches.empty()) answer_oldest(pool);
    if (pool.worker.batches.empty()) device.pool_in_turn.reset();
    collect(pool);
  }

  void answer_oldest(Pool& pool) {
    const Worker::Batch batch = pool.worker.batches.front();
    pool.worker.batches.pop_front();
    const auto is_poison = [&](RequestId id) {
      return open_.contains(id) && open_.at(id).is_poison;
    };
    if (std::ranges::any_of(batch.ids, is_poison)) {
      kill_worker(pool, Death::kCrashed);
    } else if (pool.scheduler.batch_is_unwanted(0)) {
      pool.scheduler.batch_cancelled();
    } else if (one_in(200)) {
      pool.scheduler.batch_out_of_memory(*pool.waiting);
      // A lone request starts afresh, and so does one that had not got past its first pass.
      for (const RequestId id : batch.ids) {
        if (batch.ids.size() == 1 || pool.worker.held.at(id).passes_done == 0)
          pool.worker.held.erase(id);
      }
    } else if (batch.may_yield && !one_in(3)) {
      pool.scheduler.batch_yielded();
      ++tally_.yields;
    } else {
      for (const RequestId id : batch.ids) ++pool.worker.held.at(id).passes_done;
      pool.worker.held.at(batch.ids[0]).is_mid_pass = false;
      pool.scheduler.batch_done();
    }
  }

  void kill_worker(Pool& pool, Death death) {
    pool.scheduler.worker_died(*pool.waiting, death);
    pool.worker = {};
    ++tally_.deaths;
    collect(pool);
  }

  void collect(Pool& pool) {
    ASSERT_LE(pool.scheduler.reserved_bytes(), kWorkBytes);
    ASSERT_LE(pool.scheduler.running(), pool.scheduler.limits().max_running);
    for (const FinishedRequest& finished : pool.scheduler.take_finished()) {
      const auto request = open_.extract(finished.id);
      ASSERT_FALSE(request.empty()) << "it ended twice, or after its job was cancelled";
      const auto& [ticket, is_poison] = request.mapped();
      if (finished.ending == Ending::kAnswered) {
        ASSERT_EQ(pool.worker.held.at(ticket.id).passes_done, ticket.work.passes);
      }
      if (finished.ending == Ending::kOverBudget) {
        ASSERT_GT(finished.needed_bytes, kWorkBytes);
      }
      if (finished.ending == Ending::kKillsWorkers) {
        ASSERT_TRUE(is_poison) << "it took another's blame";
      }
      ++tally_.endings[finished.ending];
      --jobs_[ticket.job].open;
    }
  }

  // A job's progress is the end of its oldest request, so no single request can starve either.
  void check_progress() {
    std::array<RequestId, kJobs> oldest{};
    for (const auto& [id, open] : open_) {
      if (oldest[open.ticket.job] == 0) oldest[open.ticket.job] = id;
    }
    for (JobId id = 0; id < kJobs; ++id) {
      Job& job = jobs_[id];
      if (batches_ >= job.paused_until) queue_of(id).set_paused(id, false);
      if (std::exchange(oldest_[id], oldest[id]) != oldest[id] || job.open == 0)
        job.last_progress = batches_;
      tally_.longest_wait_batches =
          std::max(tally_.longest_wait_batches, batches_ - job.last_progress);
      ASSERT_LE(batches_ - job.last_progress, kMostBatchesWithoutProgress)
          << "request " << oldest[id] << " starves";
    }
  }

  std::mt19937_64 random_;
  Tally& tally_;
  std::vector<WaitingQueue> models_;
  std::vector<Device> devices_;
  std::vector<Pool> pools_;
  std::array<Job, kJobs> jobs_;
  std::array<RequestId, kJobs> oldest_{};
  std::map<RequestId, Open> open_;
  RequestId last_id_ = 0;
  int64_t batches_ = 0;
};

TEST(Simulation, AMillionRequestsEachEndOnceWithinTheBudgetAndNoneStarves) {
  Tally tally;
  for (int seed = 1; seed <= 200 && !HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Simulation(seed, tally).run(5000);
  }
  int64_t ended = tally.cancelled;
  for (const auto& [ending, count] : tally.endings) ended += count;
  EXPECT_GE(tally.submitted, 1'000'000);
  EXPECT_EQ(ended, tally.submitted);
  EXPECT_EQ(tally.endings.size(), 5) << "every kind of ending should occur";
  std::cout << tally.submitted << " requests: " << tally.endings[Ending::kAnswered] << " answered, "
            << tally.cancelled << " cancelled; " << tally.deaths << " deaths, " << tally.yields
            << " yields; the longest wait was " << tally.longest_wait_batches << " steps.\n";
}

}  // namespace
}  // namespace ainode::test
