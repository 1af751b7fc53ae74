#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "ainode/common/base/latest_times.h"
#include "udf/common/call_stream.h"
#include "udf/common/series_builder.h"
#include "udf/duckdb/spill_log.h"
#include "udf/duckdb/time_column.h"

namespace ainode::duck {

inline constexpr std::string_view kRunsTwice =
    "the query runs one call twice at once; put its result in a table or a MATERIALIZED CTE first";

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

  // `options` outlive it.
  explicit CallInput(const api::JobOptions& options);

  // `fields` are the time, the targets and the covariates. Returns the series' handle if these rows
  // complete it.
  std::optional<int64_t> collect(std::span<const Column> fields, const TimeColumnType& time_type,
                                 const Run& run);
  // With no handle, the series has no rows. Returns the index that its result will have. Under
  // group_cols, it has that place in the group of that number. `totals` are as in CallStream::add.
  int64_t submit(std::optional<int64_t> handle, std::string_view key, int64_t group, int64_t place,
                 std::vector<int64_t> totals);

  // Adds submitted series to `stream`, group by group, until it has `most_bytes` unanswered. Ends
  // its input after the last.
  void feed(udf::CallStream& stream, int64_t most_bytes);

  int64_t submitted() const;
  std::vector<int64_t> latest_times() const;

 private:
  struct Member {
    int64_t group;
    int64_t place;
    int64_t index;
    // In submissions_.
    int64_t offset;

    auto operator<=>(const Member&) const = default;
  };
  struct Incomplete {
    udf::SeriesBuilder builder;
    std::mutex mutex;
  };

  const api::JobOptions& options_;
  const bool notes_latest_times_;

  mutable std::mutex mutex_;
  // Guarded by mutex_.
  std::map<int64_t, std::shared_ptr<Incomplete>> incomplete_;
  LatestTimes latest_times_;
  // A handle is an offset in here. For a series that no node could take it is minus its size.
  SpillLog series_;
  // Each record has the totals, a handle, and then a key.
  SpillLog submissions_;
  size_t numbers_per_submission_ = 1;
  int64_t submitted_ = 0;
  int64_t fed_ = 0;
  int64_t next_submission_ = 0;
  // Only under group_cols. Feeding sorts them.
  std::vector<Member> members_;
};

}  // namespace ainode::duck
