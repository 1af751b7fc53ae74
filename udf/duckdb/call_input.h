#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "ainode/client/job_stream.h"
#include "ainode/common/base/latest_times.h"
#include "udf/common/series_builder.h"
#include "udf/duckdb/spill_log.h"
#include "udf/duckdb/time_column.h"

namespace ainode::duck {

// The series of one call, from DuckDB's rows until a JobStream has room for them. DuckDB reads its
// whole input before the first result, so they wait on disk. Thread-safe.
//
// A series is first collected, which stores it under a handle, and then submitted, unless a filter
// on the result has dropped its key in between.
class CallInput {
 public:
  // Consecutive rows of one series, among a chunk's.
  struct Run {
    int64_t series = 0;
    // Of the whole series, whose other rows may come on other threads.
    int64_t series_rows = 0;
    idx_t begin = 0;
    idx_t end = 0;
  };

  explicit CallInput(bool notes_latest_times) : notes_latest_times_(notes_latest_times) {}

  // `fields` are the time, the value and the covariates. Returns the series' handle if these rows
  // complete it.
  std::optional<int64_t> collect(std::span<const Column> fields, const TimeColumnType& time_type,
                                 const Run& run);
  // With no handle, the series has no rows. Returns the index that its result will have.
  int64_t submit(std::optional<int64_t> handle, std::string_view key);

  // Adds submitted series to `job`, in order, until it has `most_bytes` unanswered. Ends its input
  // after the last.
  void feed(JobStream& job, int64_t most_bytes);

  int64_t submitted() const;
  std::vector<int64_t> latest_times() const;

 private:
  struct Incomplete {
    udf::SeriesBuilder builder;
    std::mutex mutex;
  };

  const bool notes_latest_times_;

  mutable std::mutex mutex_;
  // Guarded by mutex_.
  std::map<int64_t, std::shared_ptr<Incomplete>> incomplete_;
  LatestTimes latest_times_;
  // A handle is an offset in here. For a series that no node could take it is minus its size.
  SpillLog series_;
  // Each record is a handle and then a key.
  SpillLog submissions_;
  int64_t submitted_ = 0;
  int64_t next_submission_ = 0;
};

}  // namespace ainode::duck
