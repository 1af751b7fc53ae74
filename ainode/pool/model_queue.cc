#include "ainode/pool/model_queue.h"

#include <utility>

namespace ainode {

void ModelQueue::add(Submission submission) {
  model = submission.model;
  for (NumberedRequest& numbered : submission.requests) {
    const RequestId id = next_id_++;
    waiting.push({id, submission.job, submission.model.spec->work(numbered.request.shape)});
    entries_.emplace(id, Entry{submission.job, submission.sink, std::move(numbered)});
  }
}

void ModelQueue::answer(RequestId id, Answer answer) {
  const auto node = entries_.extract(id);
  AINODE_ASSERT(!node.empty());
  answer.number = node.mapped().numbered.number;
  if (const auto sink = node.mapped().sink.lock()) sink->on_answer(std::move(answer));
}

void ModelQueue::remove_job(JobId job) {
  waiting.remove_job(job);
  std::erase_if(entries_, [&](const auto& entry) { return entry.second.job == job; });
}

void ModelQueue::fail_all(const Error& error) {
  while (!entries_.empty()) {
    const Entry& first = entries_.begin()->second;
    if (const auto sink = first.sink.lock()) sink->on_failure(error);
    remove_job(first.job);
  }
}

}  // namespace ainode
