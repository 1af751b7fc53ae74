#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <set>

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

  // The request whose turn it is among the jobs not `passed_over`, or null if all of those are
  // paused or none waits.
  const Ticket* head(const std::set<JobId>& passed_over = {}) const;
  Ticket pop(const std::set<JobId>& passed_over = {});

  // A pause lasts until the job is resumed or has nothing waiting.
  void set_paused(JobId job, bool paused);
  void remove_job(JobId job);

  int64_t size() const;

 private:
  struct Line {
    std::deque<Ticket> tickets;
    // The value of `share_` at which this job's next request is due.
    double due = 0;
    bool paused = false;
  };
  Line& line_of(JobId job);

  std::map<JobId, Line> lines_;
  // The tokens that a job would have had by now, had it always been waiting.
  double share_ = 0;
};

}  // namespace ainode
