#pragma once

#include <memory>
#include <mutex>

#include "ainode/client/job_stream.h"
#include "udf/duckdb/call_input.h"
#include "udf/duckdb/call_progress.h"
#include "udf/duckdb/output.h"

namespace ainode::duck {

struct CallSettings {
  api::JobOptions options;
  // For messages.
  std::string time_col;
  std::string value_col;
  // By which __ainode_progress finds the call.
  std::string source;
};

// Results whose times are in the time column's own units. Each window is a result of its own.
struct Polled {
  bool is_done = false;
  std::string model;
  std::vector<api::SeriesResult> results;
};

// One run of a query, from its first series to its last result. Thread-safe.
class OpenCall {
 public:
  struct Submissions {
    Column zones;
    Column handles;
    Column times;
    Column groups;
    Column places;
    Column totals;
    // For each key, its name and then its value as text.
    std::vector<Column> keys;
  };

  // The timeout counts from `start`.
  OpenCall(CallSettings settings, Clock::time_point start, std::shared_ptr<CallProgress> progress);

  // The bodies of __ainode_collect and __ainode_submit, whose arguments statement.h explains.
  void collect(const Column& series, const Column& sizes, const std::vector<Column>& fields,
               idx_t count, const Output& handles);
  void submit(const Submissions& series, idx_t count, const Output& indexes);
  // Waits briefly for results. No series may follow.
  Polled poll();

 private:
  const TimeColumnType& check_time_type(const Column& times) const;
  void check_types(const std::vector<Column>& fields) const;
  udf::CallStream& open_stream();

  const CallSettings settings_;
  const std::shared_ptr<CallProgress> progress_;
  const Clock::time_point start_;
  CallInput input_;

  std::mutex mutex_;
  // Guarded by mutex_.
  const TimeColumnType* time_type_ = nullptr;
  std::string connection_zone_ = "UTC";
  std::optional<udf::CallStream> stream_;
  // How far the stream is fed ahead of its results.
  int64_t most_unanswered_bytes_ = 0;
};

}  // namespace ainode::duck
