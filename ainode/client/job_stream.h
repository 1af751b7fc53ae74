#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ainode/client/endpoint.h"
#include "ainode/client/series_spool.h"

namespace ainode {

// About what it takes in memory.
int64_t size_bytes(const api::SeriesResult& result);

// One call's series on their way to a node and back. Each is answered exactly once, also when the
// connection breaks, the lease runs out or the node restarts. Not thread-safe, and it has no thread
// of its own: a caller that stops polling stops renewing the lease, and the node drops the work.
class JobStream {
 public:
  // `options.timeout` counts from `start`.
  JobStream(Endpoint endpoint, api::JobOptions options, Clock::time_point start = Clock::now());
  JobStream(const JobStream&) = delete;
  JobStream& operator=(const JobStream&) = delete;
  // Closes the job, if the node answers at once.
  ~JobStream();

  // Never waits. Returns the index that the series' result will have.
  int64_t add(const api::Series& series);
  // In place of a series over `most_series_bytes`, which need not be held to be refused.
  int64_t add_oversized(const std::string& key, int64_t bytes);
  void end_input() { input_has_ended_ = true; }

  // Talks to the node until `deadline`, a few megabytes of results, or no series is left to answer,
  // and returns the results that came. Throws the Error that ends the call.
  std::vector<api::SeriesResult> poll(Clock::time_point deadline);
  bool is_done() const { return is_done_; }
  int64_t added() const { return added_; }
  int64_t answered() const { return added_ - spool_.size(); }
  int64_t unanswered_bytes() const { return spool_.bytes(); }

  // Whether the node has accepted the options.
  bool has_opened() const { return has_opened_; }
  // What the node takes, once the job has opened.
  int64_t most_series_bytes() const { return most_sent_bytes_; }

  // id@revision, once the node has been reached.
  const std::string& model() const { return options_.model; }
  // The download that the job waits for, if any.
  const std::optional<api::Progress>& progress() const { return progress_; }

 private:
  enum class Call : uint8_t { kNone, kHandshake, kOpen, kExchange };

  // The job on the node. Another takes its place if the node forgets it.
  struct RemoteJob {
    std::string id;
    // For each unanswered series, by its place in this job, the caller's index.
    std::map<int64_t, int64_t> indexes;
    int64_t offered = 0;
    int64_t accepted = 0;
    int64_t received = 0;
    int64_t credit = 0;
  };

  // Answers the series itself if the node would refuse its frame.
  void offer(RemoteJob& job, int64_t index);
  void refuse(int64_t index, const std::string& key, int64_t bytes);
  bool waits_for_input() const { return job_ && !input_has_ended_ && spool_.size() == 0; }
  void check_timeout() const;
  void send_next_call();
  api::ExchangeRequest next_exchange(const RemoteJob& job) const;
  bool receive_reply(Clock::time_point deadline);
  void on_handshake(const api::HandshakeReply& reply);
  void on_open(const api::JobStatus& status);
  void on_exchange(RemoteJob& job, api::ExchangeReply reply);
  void deliver(int64_t index, api::SeriesResult result);
  // Throws unless it is worth trying again.
  void recover(const Error& error, bool connection_is_lost);

  const Endpoint endpoint_;
  api::JobOptions options_;
  const Clock::time_point start_;

  SeriesSpool spool_;
  int64_t added_ = 0;
  bool input_has_ended_ = false;
  bool is_done_ = false;
  std::vector<api::SeriesResult> results_;
  int64_t results_bytes_ = 0;
  std::optional<api::Progress> progress_;

  std::optional<Connection> connection_;
  Call call_ = Call::kNone;
  // For its reply. A caller that pauses between polls is no fault of the node.
  double seconds_waited_ = 0;
  Clock::time_point last_call_ = Clock::now();
  std::optional<RemoteJob> job_;
  // What the series of one call may take.
  int64_t most_sent_bytes_ = 0;
  bool job_has_failed_ = false;

  bool has_opened_ = false;
  int jobs_lost_in_a_row_ = 0;
  std::optional<Clock::time_point> trouble_start_;
  Clock::time_point next_attempt_;
};

}  // namespace ainode
