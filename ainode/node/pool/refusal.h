#pragma once

#include "ainode/node/pool/submission.h"
#include "ainode/node/scheduler/pool_scheduler.h"

namespace ainode {

// What a job is told of a request that ended with no prediction, in a pool of that budget.
Answer explain_refusal(const FinishedRequest& request, int64_t budget_bytes, int64_t work_bytes);

}  // namespace ainode
