// Drives the node's own Dispatcher, with its queues, pools, placement and turns, through random
// work and faults. Only time and the workers are fake, so a seed replays a run.

#include <gmock/gmock.h>

#include <map>
#include <random>

#include "ainode/common/base/log.h"
#include "ainode/node/pool/dispatcher.h"

namespace ainode::test {
namespace {

using message::BatchOutcome;

constexpr int64_t kJobs = 6;
constexpr BatchCost kCost{100, 10, 0.01, 2};
// A job with work sees its oldest request end within this many batches of the whole node, whatever
// else comes. While no batch ends, two ticks count as one.
constexpr int64_t kMostBatchesWithoutProgress = 3000;
// The jobs act once a tick, and a batch takes about two.
constexpr double kTickSeconds = 0.025;

// What a worker leaves of its budget for requests. A few requests fit only the larger pools.
int64_t work_bytes_of(int64_t budget_bytes) { return 3000 + std::min(budget_bytes, kGiB) / kMiB; }

struct Tally {
  // By how the reason begins; empty for a prediction.
  std::map<std::string, int64_t> endings;
  std::map<std::string, int64_t> events;
  int64_t submitted = 0;
  int64_t cancelled = 0;
  int64_t longest_wait_batches = 0;
};

struct SimulatedRequest {
  JobId job = 0;
  std::string model;
  Work work;
  // It crashes every worker that runs it.
  bool is_poison = false;
  bool is_open = true;
};

class FakeWorker;

// The fake clock, and all that the jobs and the workers both know.
struct World final : PoolEnvironment {
  World(int seed, Tally& shared_tally) : random(seed), tally(shared_tally) {}

  int64_t between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random() % (high - low + 1));
  }
  bool one_in(int64_t count) { return between(1, count) == 1; }
  double milliseconds(int64_t low, int64_t high) {
    return static_cast<double>(between(low, high)) / 1000;
  }

  Clock::time_point now() const override { return time; }
  EventLoop::Subscription after(double seconds, EventLoop::Task task) override {
    auto subscription = std::make_shared<EventLoop::Task>(std::move(task));
    timers.emplace(time + std::chrono::ceil<Clock::duration>(Seconds(seconds)), subscription);
    return subscription;
  }
  void post(EventLoop::Task /*task*/) override { ADD_FAILURE() << "no thread should run"; }
  std::unique_ptr<WorkerHandle> start_worker(const std::vector<const DeviceOptions*>& devices,
                                             message::Load load,
                                             WorkerCallbacks callbacks) override;
  int64_t free_gpu_bytes(const DeviceOptions& gpu) const override { return 2 * gpu.memory_bytes; }

  void pass(double seconds) {
    const Clock::time_point end = time + std::chrono::ceil<Clock::duration>(Seconds(seconds));
    while (!timers.empty() && timers.begin()->first <= end && !testing::Test::HasFailure()) {
      const auto timer = timers.extract(timers.begin());
      time = timer.key();
      if (const EventLoop::Subscription task = timer.mapped().lock()) (*task)();
    }
    time = end;
  }

  std::mt19937_64 random;
  Tally& tally;
  Clock::time_point time;
  std::multimap<Clock::time_point, std::weak_ptr<EventLoop::Task>> timers;
  // A Request's context_length is an index into these.
  std::vector<SimulatedRequest> requests;
  // By pid.
  std::map<int32_t, FakeWorker*> workers;
  int32_t last_pid = 0;
  int64_t batches = 0;
  const Dispatcher* dispatcher = nullptr;
};

struct FakeSpec final : ModelSpec {
  explicit FakeSpec(const World& shared_world) : world(shared_world) {}
  Work work(const RequestShape& shape) const override {
    return world.requests.at(shape.context_length).work;
  }
  std::vector<TensorShape> tensors() const override { return {{"weights", {1024}}}; }

  const World& world;
};

// Keeps what a worker would hold, from the messages alone, and checks each batch against that.
class FakeWorker final : public WorkerHandle {
 public:
  FakeWorker(World& world, std::vector<const DeviceOptions*> devices, message::Load load,
             WorkerCallbacks callbacks)
      : world_(world),
        devices_(std::move(devices)),
        load_(std::move(load)),
        callbacks_(std::move(callbacks)) {
    world_.workers[pid_] = this;
    for (const DeviceOptions* device : devices_) {
      int64_t bytes = 0;
      for (const auto& [pid, worker] : world_.workers)
        bytes += worker->is_on(device) ? worker->load_.budget_bytes : 0;
      EXPECT_LE(bytes, device->memory_bytes) << "the workers do not fit " << device->name;
    }
    timer_ = world_.after(world_.milliseconds(10, 300), [this] {
      load_.saved_profile.tokens_per_second > 0 ? report_ready() : answer(message::AwaitsTurn{});
    });
  }
  ~FakeWorker() override { world_.workers.erase(pid_); }

  std::vector<int32_t> pids() const override { return {pid_}; }
  bool is_stalled() const override { return is_stalled_; }
  void request_cancel(int64_t place) override { batches_.at(place).is_cancelled = true; }

  void send(const message::Message& message) override {
    expect_devices_to_itself();
    if (const auto* batch = std::get_if<message::Batch>(&message)) {
      begin_batch(*batch);
      return;
    }
    is_warming_up_ = true;
    timer_ = world_.after(0.02, [this] { report_ready(); });
  }

  bool end() override {
    timer_.reset();
    if (!killed_at_) killed_at_ = world_.now();
    return world_.seconds_since(*killed_at_) >= seconds_to_end_;
  }

  void die(Death death) {
    if (killed_at_) return;
    end();
    ++world_.tally.events["deaths"];
    // A copy, since the call may destroy this object.
    std::function(callbacks_.on_lost)("a simulated fault", death);
  }

 private:
  struct Held {
    int64_t index = 0;
    Work work;
    int64_t passes_done = 0;
    bool is_mid_pass = false;

    PassSize next_pass() const { return passes_done == 0 ? work.first_pass : work.later_pass; }
  };
  struct Batch {
    // The continuing requests, then the starting ones.
    std::vector<RequestId> ids;
    int64_t continuing = 0;
    bool may_yield = false;
    bool is_cancelled = false;
  };

  bool is_on(const DeviceOptions* device) const { return std::ranges::count(devices_, device) > 0; }
  const SimulatedRequest& request(RequestId id) const {
    return world_.requests[held_.at(id).index];
  }
  int64_t idle_bytes() const { return load_.budget_bytes - work_bytes_of(load_.budget_bytes); }
  void answer(message::Message message) const {
    std::function(callbacks_.on_answer)(std::move(message));
  }

  void report_ready() {
    is_warming_up_ = false;
    answer(
        message::Ready{{.overhead_bytes = idle_bytes(),
                        .batch = kCost,
                        .tokens_per_second = static_cast<double>(world_.between(2000, 12'000))}});
  }

  void expect_devices_to_itself() const {
    for (const auto& [pid, other] : world_.workers) {
      const bool computes = !other->killed_at_ && !other->is_stalled_ &&
                            (other->is_warming_up_ || !other->batches_.empty());
      if (other == this || !computes) continue;
      for (const DeviceOptions* device : devices_)
        EXPECT_FALSE(other->is_on(device)) << "two pools compute on " << device->name;
    }
  }

  void begin_batch(const message::Batch& sent) {
    std::erase_if(held_,
                  [&](const auto& held) { return std::ranges::count(sent.kept, held.first) == 0; });
    Batch batch{sent.continuing, std::ssize(sent.continuing), std::isfinite(sent.slice_seconds)};
    for (const message::NewRequest& started : sent.starting) {
      const int64_t index = started.request.shape.context_length;
      ASSERT_TRUE(held_.emplace(started.id, Held{index, world_.requests[index].work}).second);
      batch.ids.push_back(started.id);
    }
    for (const Batch& earlier : batches_)
      ASSERT_TRUE(std::ranges::find_first_of(earlier.ids, batch.ids) == earlier.ids.end());
    check_limits(batch);
    held_.at(batch.ids[0]).is_mid_pass = batch.may_yield;
    batches_.push_back(std::move(batch));
    ASSERT_LE(std::ssize(batches_), devices_[0]->max_batches_in_flight());
    if (batches_.size() == 1) run_oldest();
    if (batches_.size() == 2) ++world_.tally.events["overlapping batches"];
    if (devices_.size() > 1) ++world_.tally.events["split batches"];
  }

  void check_limits(const Batch& batch) const {
    PassSize size;
    for (const RequestId id : batch.ids) size = size + held_.at(id).next_pass();
    int64_t bytes = idle_bytes() + kCost.bytes(size);
    for (const auto& [id, held] : held_) {
      bytes += held.work.state_bytes;
      if (held.is_mid_pass && id != batch.ids[0]) bytes += kCost.bytes(held.next_pass());
    }
    const std::vector<PoolStatus> pools = world_.dispatcher->status().pools;
    const auto pool = std::ranges::find(pools, pids(), &PoolStatus::pids);
    ASSERT_TRUE(pool != pools.end());
    ASSERT_LE(bytes, pool->reserved_bytes);
    ASSERT_LE(pool->reserved_bytes, load_.budget_bytes);
    // The simulation's configs give a pool one running request for each 32 MiB.
    ASSERT_LE(pool->running, pool->is_configured ? load_.budget_bytes / (32 * kMiB)
                                                 : DeviceOptions().default_max_running());
    ASSERT_TRUE(size.tokens <= pool->max_step_tokens || (batch.may_yield && batch.ids.size() == 1));
  }

  void run_oldest() {
    if (!world_.one_in(5000)) {
      timer_ = world_.after(world_.milliseconds(10, 100), [this] { end_oldest(); });
      return;
    }
    ++world_.tally.events["hangs"];
    timer_ = world_.after(5, [this] {
      is_stalled_ = true;
      timer_ = world_.after(5, [this] { die(Death::kCrashed); });
      std::function(callbacks_.on_stalled)();
    });
  }

  void end_oldest() {
    ++world_.batches;
    const Batch batch = batches_.front();
    if (std::ranges::any_of(batch.ids, [&](RequestId id) { return request(id).is_poison; })) {
      die(Death::kCrashed);
      return;
    }
    batches_.pop_front();
    message::BatchDone done;
    if (batch.is_cancelled) {
      for (const RequestId id : batch.ids) EXPECT_FALSE(request(id).is_open);
      done.outcome = BatchOutcome::kCancelled;
      ++world_.tally.events["cancelled batches"];
    } else if (world_.one_in(200)) {
      done.outcome = BatchOutcome::kOutOfMemory;
    } else if (batch.may_yield && !world_.one_in(3)) {
      done.outcome = BatchOutcome::kYielded;
      ++world_.tally.events["yields"];
    }
    advance(batch, done);
    if (!batches_.empty()) run_oldest();
    answer(std::move(done));
  }

  // As Engine does.
  void advance(const Batch& batch, message::BatchDone& done) {
    if (done.outcome == BatchOutcome::kYielded) return;
    held_.at(batch.ids[0]).is_mid_pass = false;
    if (done.outcome != BatchOutcome::kDone) {
      for (const RequestId id : std::span(batch.ids).subspan(batch.continuing)) held_.erase(id);
      return;
    }
    for (const RequestId id : batch.ids) {
      Held& held = held_.at(id);
      if (++held.passes_done < held.work.passes) continue;
      done.finished.push_back({id, {static_cast<double>(held.index)}});
      held_.erase(id);
    }
  }

  World& world_;
  const std::vector<const DeviceOptions*> devices_;
  const message::Load load_;
  const WorkerCallbacks callbacks_;
  const int32_t pid_ = ++world_.last_pid;
  const double seconds_to_end_ = world_.one_in(4) ? world_.milliseconds(1, 500) : 0;
  EventLoop::Subscription timer_;
  std::optional<Clock::time_point> killed_at_;
  bool is_warming_up_ = false;
  bool is_stalled_ = false;
  std::map<RequestId, Held> held_;
  std::deque<Batch> batches_;
};

std::unique_ptr<WorkerHandle> World::start_worker(const std::vector<const DeviceOptions*>& devices,
                                                  message::Load load, WorkerCallbacks callbacks) {
  return std::make_unique<FakeWorker>(*this, devices, std::move(load), std::move(callbacks));
}

// One or two CPUs, and perhaps a GPU. A model has up to two configured pools, some of them split.
// What those leave of a CPU may hold only one pool on demand at a time.
DispatcherOptions random_options(World& world, const std::vector<LocalModel>& models) {
  DispatcherOptions options{.events = {[](auto&&...) {}, [](auto&&...) {}, [](auto&&...) {}}};
  const int64_t cpus = world.between(1, 2);
  for (int64_t i = 0; i < cpus; ++i) {
    options.devices.push_back(
        {.name = formatted("cpu:{}", i), .memory_bytes = world.between(400, 2000) * kMiB});
  }
  if (world.one_in(2)) options.devices.push_back({"cuda:0", {}, world.between(0, 4) * kGiB, "GPU"});
  for (const LocalModel& model : models) {
    for (int64_t count = world.between(0, 2); count > 0; --count) {
      const int64_t max_running = world.between(1, 30);
      const std::string device =
          cpus == 2 && world.one_in(4)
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
  Simulation(int seed, Tally& tally)
      : world_(seed, tally),
        models_(random_models()),
        dispatcher_(world_, random_options(world_, models_)) {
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

Tally simulate(int seeds) {
  FLAGS_minloglevel = google::GLOG_ERROR;
  Tally tally;
  for (int seed = 1; seed <= seeds && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    std::make_shared<Simulation>(seed, tally)->run(5000);
  }
  int64_t ended = tally.cancelled;
  for (const auto& [ending, count] : tally.endings) ended += count;
  EXPECT_EQ(ended, tally.submitted);
  return tally;
}

// Few enough for the sanitizers.
TEST(Simulation, FiftyThousandRequestsEachEndOnce) { EXPECT_GE(simulate(10).submitted, 50'000); }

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
