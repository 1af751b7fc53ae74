#pragma once

#include <memory>
#include <mutex>

#include "ainode/base/latest_times.h"
#include "ainode/client/job_stream.h"
#include "ainode/client/progress_bar.h"
#include "udf/duckdb/time_column.h"

namespace ainode::duck {

inline constexpr std::string_view kRunsTwice =
    "the query runs one call twice at once; put its result in a table or a MATERIALIZED CTE first";

struct CallSettings {
  api::JobOptions options;
  // For messages.
  std::string time_col;
  std::string value_col;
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
  OpenCall(CallSettings settings, std::string connection_zone)
      : settings_(std::move(settings)), connection_zone_(std::move(connection_zone)) {}

  // `rows` are lists of structs: time, value, covariates. Writes each series' index. Never waits.
  void submit(const Column& keys, const Column& rows, idx_t count, int64_t* indexes);
  // Counts `rows` towards the end of the input, whether or not they are submitted too.
  void note_times(const Column& rows, idx_t count);
  // Waits briefly for results. No series may follow.
  Polled poll();

 private:
  const TimeColumnType& check_types(const std::vector<Column>& fields) const;
  JobStream& stream();

  const CallSettings settings_;
  const std::string connection_zone_;
  const Clock::time_point start_ = Clock::now();

  std::mutex mutex_;
  // Guarded by mutex_.
  const TimeColumnType* time_type_ = nullptr;
  std::unique_ptr<JobStream> stream_;
  LatestTimes latest_times_;
  bool has_polled_ = false;
  ProgressBar progress_bar_;
};

}  // namespace ainode::duck
