#pragma once

#include <map>
#include <optional>

#include "ainode/node/pool/submission.h"

namespace ainode {

// Every unanswered request for one model. A request stays here while it runs, so a worker can die
// without losing it.
class ModelQueue {
 public:
  struct Entry {
    JobId job = 0;
    std::weak_ptr<AnswerSink> sink;
    NumberedRequest numbered;
    Work work;
    bool wants_partials = false;
  };

  // Known once its files are on this machine.
  std::optional<LocalModel> model;
  WaitingQueue waiting;

  void add(Submission submission);
  const Entry& at(RequestId id) const { return entries_.at(id); }
  bool empty() const { return entries_.empty(); }

  // Tells the job that it runs, and those behind it their new places. False if it has run before.
  bool start_job(JobId job);
  void answer(RequestId id, Answer answer);
  // Harmless if the job is gone.
  void answer_partly(RequestId id, Prediction so_far) const;
  void remove_job(JobId job);
  // For when no pool is running any of them.
  void fail_all(const Error& error);

 private:
  struct Unstarted {
    JobId job = 0;
    std::weak_ptr<AnswerSink> sink;
  };
  // Returns the job's sink, if it was in the line.
  std::shared_ptr<AnswerSink> leave_line(JobId job);

  std::map<RequestId, Entry> entries_;
  RequestId next_id_ = 1;
  std::set<JobId> jobs_;
  // Those that have not yet run. Newcomers are due alike, so they start in this order.
  std::vector<Unstarted> line_;
};

}  // namespace ainode
