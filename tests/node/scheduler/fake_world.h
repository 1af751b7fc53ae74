// A fake clock and fake workers, on which tests run the node's own Dispatcher. A seed replays a
// run.

#pragma once

#include <gmock/gmock.h>

#include <map>
#include <random>

#include "ainode/node/pool/dispatcher.h"

namespace ainode::test {

using message::BatchOutcome;

inline constexpr BatchCost kCost{100, 10, 0.01, 2};

// What a worker leaves of its budget for requests. A few requests fit only the larger pools.
inline int64_t work_bytes_of(int64_t budget_bytes) {
  return 3000 + std::min(budget_bytes, kGiB) / kMiB;
}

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
  // No worker can start on the device of this name.
  std::string broken_device;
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

inline std::unique_ptr<WorkerHandle> World::start_worker(
    const std::vector<const DeviceOptions*>& devices, message::Load load,
    WorkerCallbacks callbacks) {
  if (devices[0]->name == broken_device) fail(ErrorCode::kUnavailable, "a simulated fault");
  return std::make_unique<FakeWorker>(*this, devices, std::move(load), std::move(callbacks));
}

}  // namespace ainode::test
