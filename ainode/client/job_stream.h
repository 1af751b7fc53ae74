#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ainode/client/endpoint.h"
#include "ainode/client/series_spool.h"
#include "ainode/common/base/text.h"
#include "ainode/common/base/units.h"
#include "ainode/common/interface/interface.h"

namespace ainode {

// About what it takes in memory.
int64_t size_bytes(const api::SeriesResult& result);

// One call's series on their way to a node or a cluster, and back. Each is answered exactly once,
// also when a connection breaks, a lease runs out or a node restarts. Not thread-safe, and it has
// no thread of its own: a caller that stops polling stops renewing leases, and the nodes drop the
// work.
class JobStream {
 public:
  // `options.timeout` counts from `start`.
  static std::unique_ptr<JobStream> open(Endpoint endpoint, api::JobOptions options,
                                         Clock::time_point start = Clock::now());
  JobStream(const JobStream&) = delete;
  JobStream& operator=(const JobStream&) = delete;
  // Closes the jobs of the nodes that answer at once.
  virtual ~JobStream() = default;

  // Never waits. Returns the index that the series' result will have.
  int64_t add(const api::Series& series);
  int64_t add_serialized(std::string series);
  // In place of a series over `most_series_bytes`, which need not be held to be refused.
  int64_t add_oversized(const std::string& key, int64_t bytes);
  // Sets JobOptions.latest_times. Only before the first poll.
  void set_latest_times(const std::vector<int64_t>& times);
  void end_input() { input_has_ended_ = true; }
  bool input_has_ended() const { return input_has_ended_; }

  // Talks until `deadline`, a few megabytes of results, or no series is left to answer, and returns
  // the results that came. Throws the Error that ends the call.
  std::vector<api::SeriesResult> poll(Clock::time_point deadline);
  // Throws an Error if the call has passed its timeout, as `poll` does.
  void check_timeout() const;
  bool is_done() const { return is_done_; }
  int64_t added() const { return added_; }
  int64_t answered() const { return added_ - spool_.size(); }
  int64_t unanswered_bytes() const { return spool_.bytes(); }

  // Whether a node has accepted the options.
  bool has_opened() const { return has_opened_; }
  // What that node takes in one call.
  int64_t most_series_bytes() const { return most_series_bytes_; }
  // Whether it has opened, and has nothing to do until more is added.
  bool waits_for_input() const { return has_opened_ && !input_has_ended_ && spool_.size() == 0; }

  // id@revision, once a node has been reached.
  const std::string& model() const { return options_.model; }
  // The download that the job waits for, if any.
  const std::optional<api::Progress>& progress() const { return progress_; }

 protected:
  static constexpr int64_t kBatchBytes = 4 * kMiB;

  JobStream(api::JobOptions options, Clock::time_point start)
      : options_(std::move(options)), start_(start) {}

  // It is in the spool.
  virtual void on_added(int64_t index) = 0;
  // Takes one step, and returns false if there is no use in another before `deadline`.
  virtual bool advance(Clock::time_point deadline) = 0;

  void deliver(int64_t index, api::SeriesResult result);
  // As too large.
  void refuse(int64_t index, const std::string& key, int64_t bytes);

  api::JobOptions options_;
  const Clock::time_point start_;
  SeriesSpool spool_;
  bool has_opened_ = false;
  bool is_done_ = false;
  int64_t most_series_bytes_ = 0;
  std::optional<api::Progress> progress_;

 private:
  int64_t added_ = 0;
  bool input_has_ended_ = false;
  std::vector<api::SeriesResult> results_;
  int64_t results_bytes_ = 0;
};

inline bool runs_a_model(const api::JobOptions& options) {
  return options.operation.empty() ||
         interface::function_named(options.operation).has(interface::kModel);
}

// Whether a bad series ends the call, as the node reads on_error.
inline bool fails_on_error(const api::JobOptions& options) {
  return lower_case(trim(options.on_error)) == "fail";
}

}  // namespace ainode
