// Drives the node's own Dispatcher, with its queues, pools, placement and turns, through random
// work and faults. Only time and the workers are fake, so a seed replays a run.

#include "ainode/common/base/log.h"
#include "tests/node/scheduler/fake_world.h"

namespace ainode::test {
namespace {

constexpr int64_t kJobs = 6;
// A job with work sees its oldest request end within this many batches of the whole node, whatever
// else comes. While no batch ends, two ticks count as one.
constexpr int64_t kMostBatchesWithoutProgress = 3000;
// The jobs act once a tick, and a batch takes about two.
constexpr double kTickSeconds = 0.025;

enum class Cpus : uint8_t { kDeclared, kParts };

// One or two CPUs or a few parts of one, and perhaps a GPU. A model has up to two configured pools,
// some of them split. What those leave of a CPU may hold only one pool on demand at a time.
DispatcherOptions random_options(World& world, const std::vector<LocalModel>& models, Cpus kind) {
  DispatcherOptions options{.events = {[](auto&&...) {}, [](auto&&...) {}, [](auto&&...) {}}};
  const bool has_parts = kind == Cpus::kParts;
  const int64_t cpus = has_parts ? world.between(2, 4) : world.between(1, 2);
  for (int64_t i = 0; i < cpus; ++i) {
    options.devices.push_back(
        {.name = formatted("cpu:{}", i), .memory_bytes = world.between(400, 2000) * kMiB});
    if (!has_parts) continue;
    options.devices.back().name = part_name("cpu", i);
    options.devices.back().threads = world.between(15, 16);
  }
  if (world.one_in(2)) options.devices.push_back({"cuda:0", {}, world.between(0, 4) * kGiB, "GPU"});
  for (const LocalModel& model : models) {
    for (int64_t count = world.between(0, 2); count > 0; --count) {
      const int64_t max_running = world.between(1, 30);
      const std::string device =
          !has_parts && cpus == 2 && world.one_in(4)
              ? "cpu:0,cpu:1"
              : options.devices[world.between(0, std::ssize(options.devices) - 1)].name;
      options.pools.push_back({.model = model.id,
                               .device = device,
                               .memory_bytes = max_running * 32 * kMiB,
                               .max_running = max_running,
                               .max_step_tokens = world.between(20, 600)});
      for (DeviceOptions& each : options.devices) {
        if (is_on_device(device, each.name)) each.memory_bytes += options.pools.back().memory_bytes;
      }
    }
  }
  return options;
}

// Plays the jobs, and checks what they are told.
class Simulation final : public AnswerSink, public std::enable_shared_from_this<Simulation> {
 public:
  Simulation(int seed, Tally& tally, Cpus cpus)
      : world_(seed, tally),
        models_(random_models()),
        dispatcher_(world_, random_options(world_, models_, cpus)) {
    world_.dispatcher = &dispatcher_;
    for (const LocalModel& model : models_) dispatcher_.provide(model);
  }

  // Work keeps coming until the last request, so that nothing is served merely because the rest is
  // done.
  void run(int64_t requests) {
    const auto has_work = [](const Job& job) { return !job.open.empty(); };
    while (!testing::Test::HasFailure()) {
      if (std::ssize(world_.requests) < requests) {
        disturb();
      } else if (std::ranges::none_of(jobs_, has_work)) {
        break;
      }
      const int64_t batches_before = world_.batches;
      world_.pass(kTickSeconds);
      if (world_.batches == batches_before && ++idle_ticks_ % 2 == 0) ++world_.batches;
      check_progress();
    }
    for (const PoolStatus& pool : dispatcher_.status().pools) {
      EXPECT_EQ(pool.waiting, 0);
      if (pool.on_demand) ++world_.tally.events["pools on demand"];
    }
  }

  void on_queued(int64_t /*position*/) override {}
  void on_running() override {}
  void on_batch(int64_t /*bytes*/) override {}
  void on_failure(const Error& error) override { ADD_FAILURE() << error.what(); }

  void on_answer(Answer answer) override {
    SimulatedRequest& request = world_.requests.at(answer.number);
    ASSERT_TRUE(std::exchange(request.is_open, false))
        << "it ended twice, or after its job was cancelled";
    jobs_[request.job].open.erase(answer.number);
    ++world_.tally.endings[answer.reason.substr(0, 14)];
    if (answer.kind == Answer::Kind::kPredicted) {
      ASSERT_EQ(answer.prediction, Prediction{static_cast<double>(answer.number)});
    } else if (answer.reason.starts_with("the series needs")) {
      expect_too_large_for_every_pool(request);
    } else if (answer.reason.starts_with("the worker")) {
      ASSERT_THAT(answer.reason, testing::HasSubstr("died each time"));
      ASSERT_TRUE(request.is_poison) << "it took another's blame";
    }
  }

 private:
  struct Job {
    std::set<int64_t> open;
    int64_t oldest = -1;
    std::optional<int64_t> paused_until;
    int64_t last_progress = 0;
  };

  std::vector<LocalModel> random_models() {
    std::vector<LocalModel> models;
    for (int64_t count = world_.between(1, 3); count > 0; --count)
      models.push_back({formatted("model{}", count), "folder", std::make_shared<FakeSpec>(world_)});
    return models;
  }

  void expect_too_large_for_every_pool(const SimulatedRequest& request) const {
    const int64_t bytes = request.work.state_bytes + kCost.bytes(request.work.largest_pass());
    for (const PoolStatus& pool : dispatcher_.status().pools) {
      if (pool.serves(request.model)) {
        EXPECT_GT(bytes, work_bytes_of(pool.budget_bytes));
      }
    }
  }

  void disturb() {
    const JobId job = world_.between(0, kJobs - 1);
    // The first two are bulk jobs, and the rest come and go.
    const int64_t wanted = job < 2 ? 30 : world_.between(-3, 2);
    if (wanted > std::ssize(jobs_[job].open)) submit(job, wanted - std::ssize(jobs_[job].open));
    if (world_.one_in(400)) cancel(job);
    if (world_.one_in(300)) {
      dispatcher_.set_paused(job, true);
      jobs_[job].paused_until = world_.batches + world_.between(1, 50);
    }
    if (world_.one_in(1000) && !world_.workers.empty()) {
      std::next(world_.workers.begin(), world_.between(0, std::ssize(world_.workers) - 1))
          ->second->die(Death::kKilled);
    }
    if (world_.one_in(5000)) {
      for (const PoolStatus& pool : dispatcher_.status().pools) {
        if (world_.one_in(2)) dispatcher_.unload(pool.id, pool.model);
      }
    }
  }

  Work random_work() {
    const auto pass = [&](int64_t cached) {
      const int64_t tokens = world_.between(1, world_.one_in(10) ? 320 : 40);
      return PassSize{tokens, tokens * tokens, cached};
    };
    constexpr int64_t kUnitBytes = message::kMostRequestBytes / 2000;
    return {.passes = world_.one_in(3) ? world_.between(2, 6) : 1,
            .first_pass = pass(0),
            .later_pass = pass(world_.between(0, 50)),
            .state_bytes = world_.between(0, world_.one_in(20) ? 2500 : 200),
            .input_bytes = world_.between(0, world_.one_in(20) ? 2100 : 300) * kUnitBytes,
            .output_bytes = world_.between(0, 300) * kUnitBytes};
  }

  void submit(JobId job, int64_t count) {
    // The odd jobs use every model.
    const LocalModel& model = models_[(job % 2 == 1 ? world_.random() : job / 2) % models_.size()];
    Submission submission{job, weak_from_this(), model};
    for (; count > 0; --count) {
      const int64_t index = std::ssize(world_.requests);
      const Work work = random_work();
      world_.requests.push_back({job, model.id, work, world_.one_in(2000)});
      submission.requests.push_back({index, {.shape = {.context_length = index}}});
      jobs_[job].open.insert(index);
      ++world_.tally.submitted;
    }
    dispatcher_.submit(std::move(submission));
  }

  void cancel(JobId job) {
    dispatcher_.cancel(job);
    for (const int64_t index : std::exchange(jobs_[job].open, {})) {
      world_.requests[index].is_open = false;
      ++world_.tally.cancelled;
    }
  }

  // A job's progress is the end of its oldest request, so no single request can starve either.
  void check_progress() {
    for (JobId id = 0; id < kJobs; ++id) {
      Job& job = jobs_[id];
      if (job.paused_until && world_.batches >= *job.paused_until) {
        dispatcher_.set_paused(id, false);
        job.paused_until.reset();
      }
      const int64_t oldest = job.open.empty() ? -1 : *job.open.begin();
      if (std::exchange(job.oldest, oldest) != oldest || job.open.empty())
        job.last_progress = world_.batches;
      const int64_t waited = world_.batches - job.last_progress;
      world_.tally.longest_wait_batches = std::max(world_.tally.longest_wait_batches, waited);
      ASSERT_LE(waited, kMostBatchesWithoutProgress) << "request " << oldest << " starves";
    }
  }

  World world_;
  const std::vector<LocalModel> models_;
  Dispatcher dispatcher_;
  std::array<Job, kJobs> jobs_;
  int64_t idle_ticks_ = 0;
};

Tally simulate(int seeds, Cpus cpus = Cpus::kDeclared) {
  FLAGS_minloglevel = google::GLOG_ERROR;
  Tally tally;
  for (int seed = 1; seed <= seeds && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    std::make_shared<Simulation>(seed, tally, cpus)->run(5000);
  }
  int64_t ended = tally.cancelled;
  for (const auto& [ending, count] : tally.endings) ended += count;
  EXPECT_EQ(ended, tally.submitted);
  return tally;
}

// Few enough for the sanitizers.
TEST(Simulation, FiftyThousandRequestsEachEndOnce) { EXPECT_GE(simulate(10).submitted, 50'000); }

TEST(Simulation, RequestsEachEndOnceAmongHelpersToo) {
  EXPECT_GE(simulate(10, Cpus::kParts).submitted, 50'000);
}

TEST(Simulation, AMillionRequestsEachEndOnceWithinTheBudgetAndNoneStarves) {
  Tally tally = simulate(200);
  EXPECT_GE(tally.submitted, 1'000'000);
  EXPECT_EQ(tally.endings.size(), 5) << "every kind of ending should occur";
  EXPECT_EQ(tally.events.size(), 7) << "every kind of event should occur";
  std::cout << tally.submitted << " requests: " << tally.endings[""] << " answered, "
            << tally.cancelled << " cancelled; ";
  for (const auto& [event, count] : tally.events) std::cout << count << " " << event << ", ";
  std::cout << "and the longest wait was " << tally.longest_wait_batches << " batches.\n";
}

}  // namespace
}  // namespace ainode::test
