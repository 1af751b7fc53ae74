#include "ainode/node/pool/batch_record.h"

namespace ainode {

BatchRecord::BatchRecord(const BatchPlan& plan, const ModelQueue& queue, Clock::time_point now)
    : start(now),
      tokens(plan.size.effort()),
      requests(std::ssize(plan.starting) + std::ssize(plan.continuing)) {
  const auto add = [&](RequestId id, PassSize Work::* pass) {
    const ModelQueue::Entry& entry = queue.at(id);
    Share& share = shares[entry.job];
    share.sink = entry.sink;
    // A lone request may be continuing a first pass that yielded.
    share.tokens += requests == 1 ? tokens : (entry.work.*pass).effort();
    share.state_bytes += entry.work.state_bytes;
  };
  for (const RequestId id : plan.starting) add(id, &Work::first_pass);
  for (const RequestId id : plan.continuing) add(id, &Work::later_pass);
}

void BatchRecord::charge_jobs(int64_t batch_bytes) const {
  for (const auto& [job, share] : shares) {
    if (const auto sink = share.sink.lock()) {
      sink->on_batch(share.state_bytes + batch_bytes / tokens * share.tokens);
    }
  }
}

}  // namespace ainode
