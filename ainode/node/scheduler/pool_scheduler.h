#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "ainode/common/model_info/profile.h"
#include "ainode/node/scheduler/waiting_queue.h"

namespace ainode {

// What bounds one pool's running requests and batches.
struct PoolLimits {
  // For requests' states and one batch: the budget less what an idle worker holds.
  int64_t work_bytes = 0;
  int64_t max_running = 0;
  // A single request may pass it, and then yields between layers.
  int64_t max_batch_tokens = 0;
  // What one message carries in either direction, and what each request adds to its values.
  int64_t message_bytes = 0;
  int64_t message_bytes_per_request = 0;
  // The device runs them in order, so each reuses the memory of the one before.
  int64_t max_batches_in_flight = 1;
  // A batch may pass `max_batch_tokens` to hold this many requests, one for each of the worker's
  // threads. Such a worker's passes have one row each, and do not yield.
  int64_t parallel_requests = 0;
  // What one request may take of a message.
  int64_t most_request_bytes = message_bytes;
};

// The requests of the next batch, as message::Batch lists them.
struct BatchPlan {
  std::vector<RequestId> starting;
  std::vector<RequestId> continuing;
  // Every request begun in an earlier batch and not finished, `continuing` among them.
  std::vector<RequestId> kept;
  PassSize size;
  // It has one oversized request, whose pass may take several batches.
  bool may_yield = false;

  bool empty() const { return starting.empty() && continuing.empty(); }
};

// How a request ended: with a prediction, or for which reason without one.
enum class Ending : uint8_t { kAnswered, kOverBudget, kOverMessage, kOutOfMemory, kKillsWorkers };

// A request that the scheduler is done with, whose job has yet to be told.
struct FinishedRequest {
  RequestId id = 0;
  Ending ending = Ending::kAnswered;
  // For kOverBudget and kOverMessage: what it would need of that limit.
  int64_t needed_bytes = 0;
};

// How a worker ended. The value is the blame that falls on the requests in its batch; a kill counts
// less, since it more likely came from outside. A request with kMostBlame is given up.
enum class Death : uint8_t { kKilled = 1, kCrashed = 2 };
inline constexpr int kMostBlame = 6;

// Decides which requests one pool admits, and which go in its next batch. Its owner goes round:
// activate, plan_batch, run the batch, report how that ended, take_finished.
//
// At all times the states of the running requests fit `work_bytes` together with the passes under
// way, and also with the largest pass of any one of them. So every running request can finish, and
// none is preempted.
class PoolScheduler {
 public:
  PoolScheduler(const PoolLimits& limits, const BatchCost& cost) : limits_(limits), cost_(cost) {}

  // Admits requests from the head of `waiting` while they fit. A head that must wait is passed only
  // while its job has another request running, so it cannot starve. A head that can never fit is
  // refused, or if `may_refuse` is false left for a larger pool. So is the last try of a head that
  // has run out of memory.
  void activate(WaitingQueue& waiting, bool may_refuse);

  // Chooses the next batch, taking the running requests in rotation. Unless the plan is empty it is
  // in flight, until one of the next four calls ends it. They end the oldest.
  BatchPlan plan_batch();
  void batch_done();
  void batch_yielded();
  void batch_cancelled();
  // The estimate was too low, so later batches are planned smaller. A lone request goes back to
  // `waiting` to get the pool to itself, and is refused if it had that.
  void batch_out_of_memory(WaitingQueue& waiting);
  // At any time. Running requests go back to `waiting`; those that were in a batch will run alone,
  // and one that keeps killing workers then is given up.
  void worker_died(WaitingQueue& waiting, Death death);

  // The job's requests leave without passing through the finished queue.
  void cancel_job(JobId job);
  // Whether all requests of a batch in flight, 0 being the oldest, have been cancelled.
  bool batch_is_unwanted(int64_t place) const;

  std::vector<FinishedRequest> take_finished();

  int64_t running() const { return std::ssize(running_); }
  int64_t batches_in_flight() const { return std::ssize(batch_bytes_); }
  // The running requests' states and the passes under way.
  int64_t reserved_bytes() const { return held_bytes() + in_flight_bytes(); }
  const BatchCost& cost() const { return cost_; }
  const PoolLimits& limits() const { return limits_; }

 private:
  static constexpr int64_t kNoBatch = -1;

  struct Running {
    Ticket ticket;
    int64_t passes_done = 0;
    // Its batch's place among those in flight.
    int64_t batch = kNoBatch;
    // The worker has its state.
    bool is_begun = false;
    // Its pass may yield, and so keeps its memory between batches.
    bool holds_pass = false;
    bool ran_last = false;
    bool cancelled = false;

    PassSize next_pass() const {
      return passes_done == 0 ? ticket.work.first_pass : ticket.work.later_pass;
    }
  };

  // Sums over the running requests, which `activate` keeps up to date as it admits more.
  struct Totals {
    int64_t requests = 0;
    int64_t state_bytes = 0;
    // See held_bytes.
    int64_t held_bytes = 0;
    int64_t largest_pass_bytes = 0;
    bool needs_whole_pool = false;
    std::set<JobId> jobs;
    // These three are of the requests that are in no batch in flight.
    PassSize next_batch;
    int64_t next_batch_requests = 0;
    std::set<JobId> next_batch_jobs;
  };

  int64_t held_bytes(const Running& request) const;
  // The running requests' states, and the passes that keep their memory while they have yielded.
  int64_t held_bytes() const;
  int64_t in_flight_bytes() const;
  int64_t message_bytes(int64_t value_bytes) const;
  bool is_within_token_limit(const PassSize& size) const;
  bool is_oversized(const Running& request) const;
  bool fits_one_batch(int64_t requests, const PassSize& size, int64_t room_bytes) const;

  void add_to_totals(const Running& request, Totals& totals) const;
  bool has_room_for(const Ticket& ticket, const Totals& totals) const;
  bool has_slot_for(const Ticket& ticket, const Totals& totals) const;
  Running* choose_leader();
  void add_company(Running& leader, BatchPlan& plan);
  void add_to_batch(Running& request, BatchPlan& plan) const;
  void end_batch();

  PoolLimits limits_;
  BatchCost cost_;
  // For batches of several requests. It drops when one runs out of memory, and recovers slowly.
  int64_t batch_ceiling_bytes_ = limits_.work_bytes;
  std::vector<Running> running_;  // The next to run come first.
  std::vector<FinishedRequest> finished_;
  // The memory of each batch in flight; 0 for a batch that counts under held_bytes.
  std::deque<int64_t> batch_bytes_;
};

}  // namespace ainode
