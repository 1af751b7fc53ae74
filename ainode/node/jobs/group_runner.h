#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <unordered_map>

#include "ainode/common/base/clock.h"
#include "ainode/common/base/memory_budget.h"
#include "ainode/common/os/thread_pool.h"
#include "ainode/node/jobs/group_memory.h"
#include "ainode/node/pool/submission.h"

namespace ainode {

// Runs a job's operation on its groups, from their acceptance until the client acknowledges their
// results, and accounts for the memory that they take. Its methods are for one thread at a time,
// and `work` spreads the groups over the node's other threads. Any may throw the Error that fails
// the job.
class GroupRunner {
 public:
  using Result = std::shared_ptr<const SeriesResult>;
  using HasRoom = std::function<bool(int64_t bytes)>;
  struct Callbacks {
    // Requests for the job's model of that index.
    std::function<void(size_t model, std::vector<NumberedRequest>)> submit;
    // As each series or target gets its result.
    std::function<void(SeriesStatus)> on_series;
  };

  // The references outlive it. The job's groups may take `job_bytes` of `node_memory` at a time,
  // and so may their requests.
  GroupRunner(const JobSettings& settings, std::vector<ChosenModel> models,
              MemoryBudget& node_memory, int64_t job_bytes, ThreadPool& threads,
              Callbacks callbacks);

  // Takes the group's rows, or returns false if there is no room for them yet. The job then waits
  // in line for that room.
  bool accept(SeriesGroup& group, int64_t index);
  // The size of a group that the client has yet to send, or 0 if it is not known.
  void expect(int64_t group_bytes);
  // Whether the next group is waiting for other jobs to free memory.
  bool awaits_room();
  // About how many more groups there is room for.
  int64_t credit();

  bool can_work() const { return !answered_.empty() || (!awaiting_turn_.empty() && may_ask()); }
  // Resumes the groups that have their answers, and until `deadline` lets groups ask for more.
  void work(Clock::time_point deadline);
  bool awaits_answers() const { return !asked_.empty(); }
  void deliver(Answer answer);
  // Every group that is not finished gets the status `stopped`. Later answers are ignored.
  void stop();

  int64_t finished() const { return accepted_ - std::ssize(open_); }
  bool has_results() const { return !results_.empty() || !partials_.empty(); }
  // The latest of each unfinished series, as many as make a reply.
  std::vector<Result> take_partials(const HasRoom& has_room);
  // The first of those not acknowledged, as many as make a reply.
  std::vector<Result> first_results(const HasRoom& has_room) const;
  void acknowledge_first() { results_.pop_front(); }

 private:
  // The same bytes, counted against the job's limit and against the node's.
  struct Reservation {
    MemoryBudget::Hold own;
    MemoryBudget::Hold node;
  };
  struct OpenGroup;
  struct PendingRound {
    OpenGroup* open = nullptr;
    std::shared_ptr<Round> round;
    size_t unanswered = 0;
    Reservation memory;
  };
  struct OpenGroup {
    int64_t index = 0;
    // Until its first turn.
    SeriesGroup input;
    bool fits = true;
    Reservation memory;
    std::unique_ptr<Group> group;
    std::optional<Task> task;
    std::vector<std::shared_ptr<PendingRound>> answered;
    // What a thread leaves for the runner.
    std::vector<std::pair<std::shared_ptr<Round>, int64_t>> asked_with_bytes;
    std::shared_ptr<SeriesResult> result;
    std::exception_ptr failure;
  };
  // What the threads may ask for together in one go.
  struct Allowance {
    Clock::time_point deadline;
    std::atomic<int64_t> bytes;
  };
  struct Done {
    Result result;
    Reservation memory;
  };

  Reservation reserve(MemoryBudget& own, int64_t bytes) {
    return {own.hold(bytes), node_memory_.hold(bytes)};
  }
  bool has_own_room() const { return group_memory_.free_bytes() > 0; }
  MemoryBudget::Claim claim_for(const GroupMemory& needed) const;
  int64_t request_room() const;
  bool may_ask() const { return request_room() > 0; }

  std::vector<OpenGroup*> choose_groups();
  // On any thread, and for one group on one at a time.
  void advance(OpenGroup& open, Allowance& allowance) const;
  // Takes up what `advance` left. Adds to `requests`, which has a list for each model.
  void collect(OpenGroup& open, std::vector<std::vector<NumberedRequest>>& requests);
  void add_result(std::shared_ptr<SeriesResult> result);

  const JobSettings& settings_;
  const std::vector<ChosenModel> models_;
  const Operation operation_;
  const MemoryEstimator estimator_;
  const Callbacks callbacks_;
  ThreadPool& threads_;
  MemoryBudget& node_memory_;
  MemoryBudget::Place place_;
  // Of the next group, once it has been offered or announced.
  std::optional<GroupMemory> next_;
  // For the most demanding of the open groups, on one thread.
  int64_t scratch_bytes_ = 0;
  MemoryBudget::Hold scratch_{nullptr, MemoryBudget::Release{0}};
  // Apart, so that waiting groups cannot crowd out the requests that would finish them.
  MemoryBudget group_memory_;
  MemoryBudget request_memory_;

  std::map<int64_t, OpenGroup> open_;
  // Both hold indexes. Earlier groups go first, so that few are half done at a time.
  std::set<int64_t> awaiting_turn_;
  std::set<int64_t> answered_;
  // By the request's number: its round, and its place there.
  std::unordered_map<int64_t, std::pair<std::shared_ptr<PendingRound>, size_t>> asked_;
  std::deque<Done> results_;
  // By group. The memory of its request covers each.
  std::map<int64_t, Result> partials_;
  int64_t next_request_ = 0;
  int64_t accepted_ = 0;
  int64_t accepted_bytes_ = 0;
};

}  // namespace ainode
