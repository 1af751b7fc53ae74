#pragma once

#include "ainode/node/pool/submission.h"
#include "ainode/node/scheduler/pool_scheduler.h"

namespace ainode {

// The Answer for a request that ended with no prediction. It gives the cause and the remedy.
Answer explain_refusal(const FinishedRequest& request, int64_t budget_bytes, int64_t work_bytes);

}  // namespace ainode
