#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "ainode/pool/model_queue.h"
#include "ainode/pool/status.h"
#include "ainode/pool/worker_process.h"
#include "ainode/scheduler/device.h"
#include "ainode/scheduler/pool_scheduler.h"

namespace ainode {

// One model on one device: a budget, a scheduler, and a worker that it starts, feeds and replaces.
// It lives on the event loop, and uses its device only during a turn.
class Pool {
 public:
  struct Surroundings {
    EventLoop& loop;
    const WorkerOptions& worker;
    const DeviceOptions& device;
    ModelQueue& queue;
    // Called when a turn has ended or the pool may want one. It must not destroy the pool.
    std::function<void()> on_change;
  };

  Pool(int id, PoolOptions options, DeviceLedger::Reservation reservation, Surroundings around);

  // Begins a warm-up or a step, if there is one to begin. See PoolScheduler::activate for
  // `may_refuse`.
  bool take_turn(bool may_refuse);
  bool is_in_turn() const { return state_ == State::kWarming || state_ == State::kStepping; }

  // Why no worker can be started, if so.
  const std::optional<Error>& failure() const { return failure_; }
  // Sets that. No request may be running.
  void give_up(ErrorCode code, const std::string& reason);
  void retry() { failure_.reset(); }

  void cancel_job(JobId job);

  int id() const { return id_; }
  const PoolOptions& options() const { return options_; }
  PoolStatus status() const;

 private:
  enum class State : uint8_t { kNoWorker, kWarming, kIdle, kStepping };

  void start_worker(const LocalModel& model);
  bool start_step(bool may_refuse);
  void announce_jobs(const StepPlan& plan);

  void on_answer(message::Message answer);
  void on_ready(const message::Ready& ready);
  void on_step_done(message::StepDone done);
  void on_worker_lost(const std::string& cause);

  // Passes the finished queue on to the jobs, taking the predictions from `predicted`.
  void answer_finished(std::vector<message::Finished> predicted = {});
  std::string explain(const FinishedRequest& request) const;

  const int id_;
  const PoolOptions options_;
  const Surroundings around_;
  const std::string log_tag_;
  // Declared before the worker, so that it is released after the worker is reaped.
  DeviceLedger::Reservation reservation_;

  State state_ = State::kNoWorker;
  std::optional<Error> failure_;
  std::unique_ptr<WorkerProcess> worker_;
  // Both are set while a worker is warm.
  Profile profile_;
  std::unique_ptr<PoolScheduler> scheduler_;
  // The jobs that this pool has logged as running.
  std::set<JobId> announced_;

  EventLoop::Subscription back_off_;
  int losses_in_a_row_ = 0;
  int failed_starts_in_a_row_ = 0;
  int64_t restarts_ = 0;
  int64_t peak_bytes_ = 0;
};

}  // namespace ainode
