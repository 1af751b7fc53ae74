#pragma once

#include <cstdint>
#include <vector>

#include "ainode/scheduler/waiting_queue.h"
#include "ainode/spec/profile.h"

namespace ainode {

struct PoolLimits {
  // For requests' states and one step: the budget less what an idle worker holds.
  int64_t work_bytes = 0;
  int64_t max_running = 0;
  // A single request may pass it.
  int64_t max_step_tokens = 0;
  // What one message carries in either direction, and what each request adds to its values.
  int64_t message_bytes = 0;
  int64_t message_bytes_per_request = 0;
};

struct StepPlan {
  std::vector<RequestId> starting;
  std::vector<RequestId> continuing;
  // Every request begun in an earlier step and not finished, `continuing` among them.
  std::vector<RequestId> kept;
  PassSize size;

  bool empty() const { return starting.empty() && continuing.empty(); }
};

enum class Ending : uint8_t { kAnswered, kOverBudget, kOverMessage, kKillsWorkers };

struct FinishedRequest {
  RequestId id = 0;
  Ending ending = Ending::kAnswered;
  // For kOverBudget and kOverMessage: what it would need of that limit.
  int64_t needed_bytes = 0;
};

// One pool's running and finished queues. Its owner goes round: activate, plan_step, run the step,
// report how that ended, take_finished.
//
// At all times the states of the running requests, with the planned step or with the largest pass
// of any one of them, fit `work_bytes`. So every running request can finish, and none is preempted.
class PoolScheduler {
 public:
  PoolScheduler(const PoolLimits& limits, const StepCost& cost) : limits_(limits), cost_(cost) {}

  // Admits requests from the head of `waiting` while they fit. None passes a head that waits for
  // memory; one that waits for room in a step is passed by jobs with nothing running. A head that
  // can never fit is refused, or if `may_refuse` is false left for a larger pool.
  void activate(WaitingQueue& waiting, bool may_refuse);

  // Chooses the next pass, taking the running requests in rotation. Unless the plan is empty, one
  // of the next four calls follows.
  StepPlan plan_step();
  void step_done();
  void step_cancelled();
  // Raises the estimate so that this step would not be planned again; a lone request is refused.
  // Requests that no longer fit go back to `waiting`.
  void step_out_of_memory(WaitingQueue& waiting);
  // At any time. Running requests go back to `waiting`; those that were in the step will run alone,
  // and one that keeps killing workers then is given up.
  void worker_died(WaitingQueue& waiting);

  // The job's requests leave without passing through the finished queue.
  void cancel_job(JobId job);
  // Whether every request of the step under way has been cancelled.
  bool step_is_unwanted() const;

  std::vector<FinishedRequest> take_finished();

  int64_t running() const { return std::ssize(running_); }
  // The running requests' states and the step under way.
  int64_t reserved_bytes() const { return state_bytes() + step_bytes_; }
  const StepCost& cost() const { return cost_; }
  const PoolLimits& limits() const { return limits_; }

 private:
  struct Running {
    Ticket ticket;
    int64_t passes_done = 0;
    bool in_step = false;
    bool cancelled = false;

    PassSize next_pass() const {
      return passes_done == 0 ? ticket.work.first_pass : ticket.work.later_pass;
    }
  };

  int64_t state_bytes() const;
  int64_t message_bytes(int64_t value_bytes) const;
  // With `newcomer` added.
  int64_t bytes_to_finish_all(const Work& newcomer) const;
  bool has_seat_for(const Ticket& ticket) const;
  void end_step();

  PoolLimits limits_;
  StepCost cost_;
  std::vector<Running> running_;  // The next to run come first.
  std::vector<FinishedRequest> finished_;
  int64_t step_bytes_ = 0;
};

}  // namespace ainode
