#include "ainode/node/pool/model_queue.h"

#include <algorithm>
#include <utility>

#include "ainode/common/model_info/classical.h"

namespace ainode {

void ModelQueue::add(Submission submission) {
  if (jobs_.insert(submission.job).second) {
    line_.push_back({submission.job, submission.sink});
    if (const auto sink = submission.sink.lock()) sink->on_queued(std::ssize(line_));
  }
  const auto* classical = dynamic_cast<const ClassicalSpec*>(submission.model.spec.get());
  for (NumberedRequest& numbered : submission.requests) {
    if (classical != nullptr) numbered.request.method = classical->method;
    const RequestId id = next_id_++;
    const Work work = submission.model.spec->work(numbered.request.shape);
    waiting.push({id, submission.job, work});
    entries_.emplace(id, Entry{submission.job, submission.sink, std::move(numbered), work,
                               submission.wants_partials});
  }
}

std::shared_ptr<AnswerSink> ModelQueue::leave_line(JobId job) {
  const auto found = std::ranges::find(line_, job, &Unstarted::job);
  if (found == line_.end()) return nullptr;
  std::shared_ptr<AnswerSink> leaving = found->sink.lock();
  for (auto behind = line_.erase(found); behind != line_.end(); ++behind) {
    if (const auto sink = behind->sink.lock()) sink->on_queued(behind - line_.begin() + 1);
  }
  return leaving;
}

bool ModelQueue::start_job(JobId job) {
  const std::shared_ptr<AnswerSink> sink = leave_line(job);
  if (sink) sink->on_running();
  return sink != nullptr;
}

void ModelQueue::answer(RequestId id, Answer answer) {
  const auto node = entries_.extract(id);
  AINODE_ASSERT(!node.empty());
  // Its first request may have been refused without a batch.
  start_job(node.mapped().job);
  answer.number = node.mapped().numbered.number;
  if (const auto sink = node.mapped().sink.lock()) sink->on_answer(std::move(answer));
}

void ModelQueue::answer_partly(RequestId id, Prediction so_far) const {
  const auto found = entries_.find(id);
  if (found == entries_.end() || !found->second.wants_partials) return;
  if (const auto sink = found->second.sink.lock()) {
    sink->on_answer({found->second.numbered.number, Answer::Kind::kPartial, std::move(so_far)});
  }
}

void ModelQueue::remove_job(JobId job) {
  if (jobs_.erase(job) == 0) return;
  leave_line(job);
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
