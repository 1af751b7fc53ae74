#pragma once

#include <map>
#include <optional>

#include "ainode/pool/submission.h"

namespace ainode {

// Every unanswered request for one model. A request stays here while it runs, so a worker can die
// without losing it.
class ModelQueue {
 public:
  struct Entry {
    JobId job = 0;
    std::weak_ptr<AnswerSink> sink;
    NumberedRequest numbered;
  };

  // Known once its files are on this machine.
  std::optional<LocalModel> model;
  WaitingQueue waiting;

  void add(Submission submission);
  const Entry& at(RequestId id) const { return entries_.at(id); }
  bool empty() const { return entries_.empty(); }

  void answer(RequestId id, Answer answer);
  void remove_job(JobId job);
  // For when no pool is running any of them.
  void fail_all(const Error& error);

 private:
  std::map<RequestId, Entry> entries_;
  RequestId next_id_ = 1;
};

}  // namespace ainode
