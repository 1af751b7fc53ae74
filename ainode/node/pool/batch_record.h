#pragma once

#include <map>

#include "ainode/common/base/clock.h"
#include "ainode/node/pool/model_queue.h"
#include "ainode/node/scheduler/pool_scheduler.h"

namespace ainode {

// What a pool remembers of a batch in flight, to report its size, time and memory when it ends.
struct BatchRecord {
  // One job's part of the batch.
  struct Share {
    std::weak_ptr<AnswerSink> sink;
    int64_t tokens = 0;
    int64_t state_bytes = 0;
  };

  BatchRecord(const BatchPlan& plan, const ModelQueue& queue, Clock::time_point now);

  // Each job is charged its states, and its tokens' part of `batch_bytes`.
  void charge_jobs(int64_t batch_bytes) const;

  Clock::time_point start;
  int64_t tokens = 0;
  int64_t requests = 0;
  std::map<JobId, Share> shares;
};

}  // namespace ainode
