#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <set>
#include <string>

#include "ainode/node/jobs/job.h"

namespace ainode {

struct JobTableOptions {
  std::string default_model = "chronos-2";
  Limits limits;
  // How many pools one job may have to keep busy.
  int64_t pools_per_model = 1;
  // For metrics, as each job is closed.
  std::function<void(const JobStatus&)> on_closed;
  // Likewise, as each series gets its result.
  std::function<void(const std::string& model_id, SeriesStatus)> on_series;
};

// The node's open jobs, each kept until its client closes it or its lease runs out. Thread-safe.
class JobTable {
 public:
  // The references outlive it, and it outlives the jobs that it hands out.
  JobTable(JobTableOptions options, EventLoop& loop, Registry& registry, PoolManager& pools);
  ~JobTable();

  // Throws an Error for bad options, an unknown model, or a node that is full or draining.
  std::shared_ptr<Job> open(const JobOptions& options);
  // Throws an Error of kUnknownJob, or of kCancelled for one that an operator cancelled.
  std::shared_ptr<Job> find(const std::string& id) const;
  // Null if it is not open.
  std::shared_ptr<Job> look_up(const std::string& id) const;
  void close(const std::string& id);
  // A whole job on the caller's thread. Throws the Error that ends it. `on_wait` is called ten
  // times a second, and throws to give the job up.
  JobStatus run(const JobOptions& options, std::span<SeriesGroup> groups,
                const std::function<void(const SeriesResult&)>& on_result,
                const std::function<void()>& on_wait);

  // These know the last hundred closed jobs too. The two that take an id throw kUnknownJob.
  JobStatus status(const std::string& id) const;
  JobStatus cancel(const std::string& id) const;
  // Oldest first.
  std::vector<JobStatus> list() const;

  bool is_under_way(const std::string& id) const;

  // While the result lives, no job can be opened for that model.
  std::shared_ptr<void> refuse_model(const std::string& id);
  // Throws as `open` would for that model.
  void require_usable(const std::string& model) const;
  // While the result lives, the node counts as having a job.
  std::shared_ptr<void> keep_awake();
  // From now on, no job can be opened. False if that was so already.
  bool drain();
  // Drains if no job has been open for this long, and says whether it is draining.
  bool drain_if_idle(double seconds);
  bool is_draining() const;
  void abort_all(const Error& error);
  int64_t count() const;
  int64_t queued_bytes() const { return memory_.held_bytes(); }

 private:
  // With mutex_ held, so that a removal comes wholly before or after.
  CatalogueEntry find_model(const std::string& name) const;
  // Throws for a job that is not among them.
  JobStatus closed_status(const std::string& id) const;
  // It has ended.
  void remove(const std::string& id);
  // On the event loop.
  void keep_time(const std::string& id);

  const JobTableOptions options_;
  EventLoop& loop_;
  Registry& registry_;
  PoolManager& pools_;
  MemoryBudget memory_;
  ThreadPool threads_;
  std::map<std::string, EventLoop::Subscription> timers_;  // Of the event loop.

  mutable std::mutex mutex_;
  // Guarded by mutex_.
  std::map<std::string, std::shared_ptr<Job>> jobs_;
  std::deque<JobStatus> closed_;
  std::multiset<std::string> refused_models_;
  std::random_device random_;
  int64_t keeping_awake_ = 0;
  Clock::time_point last_activity_ = Clock::now();
  bool draining_ = false;
};

}  // namespace ainode
