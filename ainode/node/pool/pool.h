#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "ainode/common/base/memory_budget.h"
#include "ainode/node/pool/batch_record.h"
#include "ainode/node/pool/environment.h"
#include "ainode/node/pool/status.h"
#include "ainode/node/pool/weights_check.h"
#include "ainode/node/scheduler/placement.h"

namespace ainode {

// One model on one device: a budget, a scheduler, and a worker that it starts, feeds and replaces.
// A split pool has a worker and that budget on each of several devices. It lives on the event loop,
// and runs batches and warm-ups only while its SharedDevice gives it the turn. On a CPU, a worker
// loads its weights without the turn.
class Pool {
 public:
  // What a pool needs from its Dispatcher. The references outlive the pool.
  struct Surroundings {
    PoolEnvironment& environment;
    const PoolEvents& events;
    std::vector<const DeviceOptions*> devices;
    ModelQueue& queue;
    // Throws an Error if a device cannot give a new worker that many bytes now.
    std::function<void(int64_t)> require_room;
    // Whether a worker is loading on one of the devices, which would distort a warm-up's timing.
    std::function<bool()> is_disturbed;
    // Called when a turn has ended or the pool may want one. It must not destroy the pool.
    std::function<void()> on_change;
  };

  Pool(int id, PoolOptions options, std::vector<MemoryBudget::Hold> reservations,
       Surroundings around);

  // Starts a worker, if the pool lacks one and may have one.
  void start_if_due();
  // Spares its first worker the warm-up, if `other`'s workers have as many threads. Both pools run
  // the same model in the same precision.
  void reuse_warm_up_of(const Pool& other);
  bool is_warm() const { return scheduler_ != nullptr; }
  bool is_loading() const {
    return is_warming() && start_ == Start::kLoading && !worker_->is_stalled();
  }

  bool wants_turn() const;
  // What a turn may do with waiting requests. See PoolScheduler::activate on refusing them.
  enum class Admission : uint8_t { kNone, kAdmit, kAdmitOrRefuse };
  // Admits what fits, and says whether there is a batch or a slice of warm-up to begin.
  bool prepare_turn(Admission admission);
  // Does prepare_turn, and then begins that work.
  bool take_turn(Admission admission);
  // Calls of take_turn, including those that began nothing.
  int64_t turns_taken() const { return turns_taken_; }
  // A stalled worker loses its turn, so that it holds up no other pool.
  bool is_in_turn() const {
    return (is_warming() ? start_ == Start::kInTurn : !batches_.empty()) && !worker_->is_stalled();
  }

  // Set while no worker can be started, to the reason.
  const std::optional<Error>& failure() const { return failure_; }
  // Ends the worker, and sets `failure`. No request may be running.
  void give_up(ErrorCode code, const std::string& reason);
  // Whether it has failed on a GPU that nobody chose, and waits for another pool to take its place.
  bool is_moving() const { return failure_ && is_moving_ && !is_leaving_; }
  // There is no other place for it, so its failure stands.
  void stay();
  // Whether its last worker was killed but has not ended.
  bool is_stuck() const { return is_stuck_; }
  // Lets a failed pool start a worker again, unless it is stuck.
  void retry() {
    if (!is_stuck_) failure_.reset();
  }

  // Whether its worker has stalled in batches that should take under a second.
  bool is_overdue() const;
  bool is_idle() const { return scheduler_ && !is_leaving_ && scheduler_->running() == 0; }
  // Kills the worker, so that its requests go back to the queue for another pool.
  void replace_worker();
  // Starts again with the queue's model, which has a new revision. No request may be running.
  void reload();

  // The pool admits nothing more, and has left once its running requests are finished. Returns
  // false if it was leaving already.
  bool leave() { return !std::exchange(is_leaving_, true); }
  bool is_leaving() const { return is_leaving_; }
  // The pool is not evicted from now on, until `model` is released.
  void keep_for(const std::string& model);
  // The pool leaves, unless it is also kept for another classical method.
  void release(const std::string& model);
  bool has_left() const { return is_leaving_ && (!scheduler_ || scheduler_->running() == 0); }

  // Ends the worker of a pool that has left or failed, and says whether the process is gone.
  bool vacate();

  void cancel_job(JobId job);

  int id() const { return id_; }
  const PoolOptions& options() const { return options_; }
  ModelQueue& queue() const { return around_.queue; }
  bool has_worker() const { return worker_ != nullptr; }
  // The part of its budget that the worker has yet to take from the device.
  int64_t untaken_bytes() const;
  EvictablePool as_evictable() const;
  PoolStatus status() const;

 private:
  // The stage of a worker that is not yet ready.
  enum class Start : uint8_t {
    kLoading,
    kAwaitsTurn,
    kInTurn,
    // It has lost its turn in a layer that takes too long, or its files are being checked.
    kOffDevice
  };

  bool is_warming() const { return worker_ && !scheduler_; }
  bool is_busy() const { return is_warming() || !batches_.empty(); }
  bool can_start_worker() const;
  std::string_view state_name() const;
  std::string message() const;

  void start_worker(const LocalModel& model);
  void continue_start();
  bool start_batch();

  void on_answer(message::Message answer);
  void check_weights(const message::Ready& ready);
  void on_ready(const message::Ready& ready);
  void on_batch_done(message::BatchDone done);
  void on_worker_lost(const std::string& cause, Death death);
  void on_failed_start(const Error& error, Death death);
  void back_off();
  void set_failure(ErrorCode code, const std::string& reason);
  void end_worker();
  void watch_ending_worker(Clock::time_point killed);

  // Passes the finished queue on to the jobs, taking the predictions from `predicted`.
  void answer_finished(std::vector<message::Predicted> predicted = {});

  const int id_;
  PoolOptions options_;
  const Surroundings around_;
  const std::string log_tag_;
  // Declared before the worker, so that they are released after the worker is reaped.
  std::vector<MemoryBudget::Hold> reservations_;

  std::set<std::string> kept_for_;
  std::optional<Error> failure_;
  bool is_leaving_ = false;
  bool is_moving_ = false;
  bool is_stuck_ = false;
  std::unique_ptr<WorkerHandle> worker_;
  Start start_ = Start::kLoading;
  EventLoop::Subscription turn_limit_;
  std::optional<WeightsCheck> weights_check_;
  // A killed worker that may still hold its memory. No new worker starts until it is gone.
  std::unique_ptr<WorkerHandle> ending_worker_;
  EventLoop::Subscription ending_watch_;
  // Handed to the next worker, until repeated crashes clear it.
  Profile profile_;
  // Set once a worker has crashed as it started, or several have in a row. It matters only on a
  // GPU.
  bool is_portable_ = false;
  std::string worker_note_;
  // Set while a worker is warm.
  std::unique_ptr<PoolScheduler> scheduler_;
  std::deque<BatchRecord> batches_;

  EventLoop::Subscription back_off_;
  int losses_in_a_row_ = 0;
  // The sum of the Death values of the workers that were lost before they were ready.
  int start_blame_ = 0;
  int64_t turns_taken_ = 0;
  int64_t restarts_ = 0;
  // What the present worker holds, and the most that any of the pool's workers has held.
  int64_t worker_bytes_ = 0;
  int64_t peak_bytes_ = 0;

  const Clock::time_point created_ = around_.environment.now();
  std::optional<Clock::time_point> first_ready_;
  Clock::time_point last_batch_end_ = created_;
};

}  // namespace ainode
