#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "ainode/client/job_stream.h"
#include "udf/common/hierarchy/hierarchy_call.h"
#include "udf/common/time_type.h"

namespace ainode::udf {

// A SQL call's series on their way to the node and back. It gathers them into groups under
// `group_cols`, and takes the results apart again into what a database reads. Under
// `grouping_sets` a second job follows, for the totals. Not thread-safe.
class CallStream {
 public:
  // One series' results: one for each target and window, each with the series' number as its index.
  // Times are in the time column's own units. A total's come with those of its first series, whose
  // keys it has but for those that its grouped_by lacks.
  using Parts = std::vector<api::SeriesResult>;

  // `time_col` is for messages.
  CallStream(Endpoint endpoint, const api::JobOptions& options, Clock::time_point start,
             const TimeType& time_type, std::string time_col);

  // `number` is the host's own for the series. Add a group's series one after another, in the order
  // of their keys, and then end it. Without `group_cols`, each series is a group that ends by
  // itself. `totals` are as in HierarchyCall::add_series.
  void add(int64_t number, api::Series series, std::vector<int64_t> totals);
  // In place of a series that is over `job().most_series_bytes()`.
  void add_oversized(int64_t number, const std::string& key, int64_t bytes,
                     std::vector<int64_t> totals);
  void end_group();
  void end_input();

  // See JobStream::poll. A result whose times the time column cannot hold becomes too_large, or
  // throws if the call is to fail on errors.
  std::vector<Parts> poll(Clock::time_point deadline);

  bool is_done() const { return hierarchy_ ? stage_ == Stage::kDone : job_->is_done(); }
  // The one that is under way, or else the last.
  JobStream& job() const { return *job_; }
  // In series.
  int64_t answered() const { return answered_; }

 private:
  struct Held {
    int64_t number;
    api::Series series;
    int64_t bytes;
  };

  enum class Stage : uint8_t { kSeries, kTotals, kResults, kDone };

  void send_first(size_t count);
  std::vector<Parts> poll_series(Clock::time_point deadline);
  void begin_totals();
  void poll_totals(Clock::time_point deadline);
  std::vector<Parts> take_reconciled();
  void add_parts(api::SeriesResult result, int64_t number, Parts& parts) const;

  const Endpoint endpoint_;
  const Clock::time_point start_;
  const api::JobOptions options_;
  const TimeType time_type_;
  const std::string time_col_;
  std::unique_ptr<JobStream> job_;
  // Null without grouping_sets.
  std::unique_ptr<HierarchyCall> hierarchy_;
  Stage stage_ = Stage::kSeries;
  // Of the group that has not ended.
  std::vector<Held> held_;
  int64_t held_bytes_ = 0;
  // The series' numbers, by the index in the job of each unanswered group.
  std::map<int64_t, std::vector<int64_t>> numbers_;
  int64_t answered_ = 0;
};

}  // namespace ainode::udf
