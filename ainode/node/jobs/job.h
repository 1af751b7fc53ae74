#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "ainode/node/jobs/group_runner.h"
#include "ainode/node/jobs/job_status.h"
#include "ainode/node/pool/pool_manager.h"
#include "ainode/node/registry/registry.h"

namespace ainode {

// These mirror their namesakes in thrift/ainode.thrift, which explains the fields.

struct ExchangeRequest {
  int64_t sequence = 0;
  // The job takes the rows of those that it accepts.
  std::span<SeriesGroup> groups;
  bool end_of_input = false;
  int64_t acknowledged = 0;
  Milliseconds max_wait{0};
  bool stop = false;
  // 0 if it is not known.
  int64_t next_series_bytes = 0;
  // Not on the wire. Asked before each result of that size goes into the reply.
  GroupRunner::HasRoom reply_has_room = [](int64_t /*bytes*/) { return true; };
};

struct ExchangeReply {
  JobStatus status;
  int64_t accepted = 0;
  std::vector<GroupRunner::Result> results;
  int64_t credit = 0;
  std::vector<GroupRunner::Result> partial_results;
};

// One SQL call or RPC: the protocol of `exchange`, the status, the lease and the deadline.
// Thread-safe. Its groups are worked on during an exchange, by the caller's thread and the node's
// spare ones, which keeps the event loop free for scheduling.
class Job final : public AnswerSink, public std::enable_shared_from_this<Job> {
 public:
  using OnSeries = std::function<void(const std::string& model_id, SeriesStatus)>;
  struct Model {
    CatalogueEntry entry;
    // Null for a model that runs in the node.
    std::shared_ptr<const ModelFetch> fetch;
    bool is_for_auto = false;
    // If it cannot be fetched, the job goes on without it.
    bool is_optional = false;
  };
  // The parts of the node, which outlive the job.
  struct Surroundings {
    PoolManager& pools;
    MemoryBudget& memory;
    ThreadPool& threads;
    const OnSeries& on_series;
    // See GroupRunner.
    int64_t job_bytes = 0;
  };

  Job(JobId id, JobSettings settings, std::vector<Model> models, Surroundings around);

  // Throws an Error for numbers that do not follow from the last reply.
  ExchangeReply exchange(const ExchangeRequest& request);
  JobStatus status() const;

  // Ends the job with `error` and drops its work, unless it has ended already.
  void abort(const Error& error);

  // Applies the deadline, and pauses or aborts a job whose client is silent. Returns the seconds
  // until it needs the next call, or nothing when the lease has run out.
  std::optional<double> keep_time();

  void on_queued(int64_t position) override;
  void on_running() override;
  void on_batch(int64_t bytes) override;
  void on_answer(Answer answer) override;
  void on_failure(const Error& error) override { abort(error); }

 private:
  // Keeps the lease from running during a call.
  class CallScope;

  void acknowledge(const ExchangeRequest& request);
  void stop();
  void advance(const ExchangeRequest& request);
  bool wait_for_models(Clock::time_point deadline);
  // False if it is not here by `deadline`.
  bool wait_for_model(const Model& model, Clock::time_point deadline);
  // Removes the groups that it accepts from `offered`.
  void work_a_slice(std::span<SeriesGroup>& offered);
  std::vector<Answer> wait_for_answers(Clock::time_point deadline);
  void submit(size_t model, std::vector<NumberedRequest> requests);
  void publish_counts();
  ExchangeReply make_reply(const ExchangeRequest& request);
  void end(JobState state, const std::optional<Error>& error);

  // With mutex_ held.
  void reach(JobState state);

  const JobId id_;
  // Constant, but for `rules.input_end` and `note`, which exchange_mutex_ guards.
  JobSettings settings_;
  const std::vector<Model> models_;
  const Clock::time_point opened_ = Clock::now();
  const Surroundings around_;

  // Held through a whole exchange, and taken before mutex_.
  std::mutex exchange_mutex_;
  // Guarded by exchange_mutex_.
  // How many of models_ are here by now, or have been given up.
  size_t models_awaited_ = 0;
  // These two have an entry for each model that is here. One that runs in the node has no files.
  std::vector<ChosenModel> chosen_;
  std::vector<const LocalModel*> local_models_;
  // From when the models are here until the job fails.
  std::unique_ptr<GroupRunner> runner_;
  int64_t accepted_ = 0;
  int64_t sent_ = 0;
  int64_t acknowledged_ = 0;
  std::optional<int64_t> total_;
  bool is_stopped_ = false;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  // Guarded by mutex_.
  JobStatus status_;
  // When its first step began, and when it ended.
  std::optional<Clock::time_point> started_;
  std::optional<Clock::time_point> ended_;
  std::vector<Answer> answers_;
  int calls_under_way_ = 0;
  Clock::time_point last_call_ = Clock::now();
  bool paused_ = false;
};

}  // namespace ainode
