#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "ainode/client/job_stream.h"
#include "ainode/client/progress_bar.h"
#include "udf/duckdb/time_column.h"

namespace ainode::duck {

// Results whose times are in the time column's own units.
struct Polled {
  bool is_done = false;
  std::string model;
  std::vector<api::SeriesResult> results;
};

// One run of a query, from its first series to its last result. Thread-safe.
class OpenCall {
 public:
  // DuckDB does not say when a query is interrupted, so opening also forgets calls long abandoned.
  static int64_t open(api::JobOptions options, std::string time_col, std::string value_col);
  // Null once it is closed.
  static std::shared_ptr<OpenCall> find(int64_t id);
  static void close(int64_t id);

  OpenCall(api::JobOptions options, std::string time_col, std::string value_col);

  // `rows` are lists of structs: time, value, covariates. Writes each series' index.
  void submit(const Column& keys, const Column& rows, idx_t count, int64_t* indexes);
  // Talks to the node for a tenth of a second at most. No series may follow.
  void wait();
  // The results since the last poll. It waits first, unless `wait` was called since then.
  Polled poll();

 private:
  const TimeColumnType& check_types(const std::vector<Column>& fields) const;
  JobStream& stream();
  void receive();
  void store_times(api::SeriesResult& result) const;
  bool is_abandoned();

  const api::JobOptions options_;
  const std::string time_col_;
  const std::string value_col_;
  const Clock::time_point start_ = Clock::now();

  std::mutex mutex_;
  // Guarded by mutex_.
  const TimeColumnType* time_type_ = nullptr;
  std::optional<JobStream> stream_;
  std::optional<Clock::time_point> last_poll_;
  bool has_waited_ = false;
  std::vector<api::SeriesResult> results_;
  ProgressBar progress_bar_;
};

}  // namespace ainode::duck
