#pragma once

#include <map>

#include "ainode/base/clock.h"
#include "ainode/pool/model_queue.h"
#include "ainode/scheduler/pool_scheduler.h"

namespace ainode {

// A step in flight, as its jobs and the metrics will hear of it.
struct StepRecord {
  struct Share {
    std::weak_ptr<AnswerSink> sink;
    int64_t tokens = 0;
    int64_t state_bytes = 0;
  };

  StepRecord(const StepPlan& plan, const ModelQueue& queue);

  // Each job is charged its states, and its tokens' part of `step_bytes`.
  void charge_jobs(int64_t step_bytes) const;

  Clock::time_point start = Clock::now();
  int64_t tokens = 0;
  int64_t requests = 0;
  std::map<JobId, Share> shares;
};

}  // namespace ainode
