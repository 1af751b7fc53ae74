#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "ainode/common/model_info/request.h"

namespace ainode {

using JobId = uint64_t;

// All that scheduling knows of a request.
struct Ticket {
  RequestId id = 0;
  JobId job = 0;
  Work work;
  // The sum of the Death values of the workers that died while running it.
  int blame = 0;
  // It ran out of memory in a batch of its own, so next time nothing may run beside it.
  bool needs_whole_pool = false;
};

// The requests that wait for one model, shared by its pools. Jobs get equal shares of tokens, so a
// small query passes a bulk one; within a job, requests keep their order.
class WaitingQueue {
 public:
  void push(const Ticket& ticket);
  // Returns a request that was taken but not finished to the front of its job.
  void put_back(const Ticket& ticket);

  // The request whose turn it is, or null if every job that waits is paused or passed over.
  const Ticket* head() const;
  Ticket pop();

  // Hides a job's requests from `head` until the next call below. The job keeps its share.
  void pass_over(JobId job);
  void end_passing_over();

  // A pause lasts until the job is resumed or has nothing waiting.
  void set_paused(JobId job, bool paused);
  void remove_job(JobId job);

  int64_t size() const { return size_; }

 private:
  struct Line {
    std::deque<Ticket> tickets;
    // The value of `share_` at which this job's next request is due.
    double due = 0;
    bool paused = false;
    bool is_passed_over = false;

    bool is_ranked() const { return !tickets.empty() && !paused && !is_passed_over; }
  };
  // A line's `due`, the id of its first request, and its job.
  using Rank = std::tuple<double, RequestId, JobId>;

  // Calls `change` on the job's line, and keeps the members below true. No line stays empty.
  void change_line(JobId job, const auto& change);

  std::map<JobId, Line> lines_;
  std::set<Rank> ranks_;
  std::vector<JobId> passed_over_;
  int64_t size_ = 0;
  // Those that wait and are not paused.
  int64_t sharing_jobs_ = 0;
  // The tokens that a job would have had by now, had it always been waiting.
  double share_ = 0;
};

}  // namespace ainode
