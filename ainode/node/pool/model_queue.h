#pragma once

#include <optional>
#include <unordered_map>

#include "ainode/node/pool/submission.h"

namespace ainode {

// Every unanswered request for one model, or for all the classical methods. A request stays here
// while it runs, so a worker can die without losing it.
class ModelQueue {
 public:
  // A request, and where its answer goes.
  struct Entry {
    JobId job = 0;
    std::weak_ptr<AnswerSink> sink;
    NumberedRequest numbered;
    Work work;
    bool wants_partials = false;
  };

  // Set once the model's files are on this machine.
  std::optional<LocalModel> model;
  // The requests that no pool has admitted.
  WaitingQueue waiting;

  void add(Submission submission);
  const Entry& at(RequestId id) const { return entries_.at(id); }
  Entry& at(RequestId id) { return entries_.at(id); }
  bool empty() const { return entries_.empty(); }

  // Tells the job that it is running, and the jobs behind it their new places. Returns false if it
  // has run before.
  bool start_job(JobId job);
  void answer(RequestId id, Answer answer);
  // Harmless if the job is gone.
  void answer_partly(RequestId id, Prediction so_far) const;
  void remove_job(JobId job);
  // Fails every job. No pool may be running any of the requests.
  void fail_all(const Error& error);

 private:
  struct Unstarted {
    JobId job = 0;
    std::weak_ptr<AnswerSink> sink;
  };
  // Returns the job's sink, if it was in the line.
  std::shared_ptr<AnswerSink> leave_line(JobId job);

  std::unordered_map<RequestId, Entry> entries_;
  RequestId next_id_ = 1;
  std::set<JobId> jobs_;
  // The jobs that have not run yet. New jobs have equal claims, so they start in this order.
  std::vector<Unstarted> line_;
};

}  // namespace ainode
