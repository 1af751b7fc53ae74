#pragma once

#include <memory>
#include <optional>
#include <span>

#include "ainode/client/job_stream.h"
#include "ainode/common/base/latest_times.h"
#include "udf/common/arguments.h"
#include "udf/common/call_stream.h"
#include "udf/common/result_columns.h"
#include "udf/common/series_builder.h"
#include "udf/common/time_type.h"
#include "udf/postgres/bridge/bridge.h"
#include "udf/postgres/bridge/result_queue.h"

namespace ainode::postgres {

// One run of a SQL function. Its methods are bridge.h's functions, but throw.
class Call {
 public:
  Call(std::string_view function, std::span<const AinodeArgument> arguments);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  AinodeShape shape() const;
  void see_time(int64_t time) { latest_times_.add(time); }
  void add_zone_offset(int64_t time, int64_t offset);
  void start(const AinodeSettings& settings, const AinodeTimeType& time_type, const bool* is_text);

  void add_row(const AinodeCell* cells);
  void end_series(const std::string& label, std::span<const std::byte> key, const int64_t* totals);
  void end_group() { stream_->end_group(); }
  void end_input() { stream_->end_input(); }

  AinodeProgress advance(bool may_wait);
  AinodeRow next_row();

 private:
  udf::SeriesBuilder& series();
  size_t level_count() const { return std::max<size_t>(arguments_.sets.size(), 1) - 1; }

  const Clock::time_point start_ = Clock::now();
  const udf::Arguments arguments_;
  const std::vector<udf::ResultColumn> columns_;

  // What the shape points to.
  std::vector<std::string> names_;
  std::vector<const char*> name_pointers_;
  std::vector<std::string> column_names_;
  std::vector<AinodeColumn> plain_columns_;
  int covariate_count_ = 0;
  std::string is_group_key_;
  // The last level is that of the series themselves.
  std::string level_keeps_;

  // As the time column stores them.
  LatestTimes latest_times_;
  ZoneChanges zone_;
  udf::TimeType time_type_{};
  std::vector<bool> covariate_is_text_;
  std::unique_ptr<udf::CallStream> stream_;
  std::optional<udf::SeriesBuilder> series_;
  int64_t series_count_ = 0;
  Clock::time_point next_poll_;

  ResultQueue results_;
  // The series whose rows are being given, and the place of the next.
  ResultQueue::Entry giving_;
  size_t next_part_ = 0;
  size_t next_row_ = 0;
  const char* given_keeps_ = nullptr;
  std::vector<udf::Cell> row_;
  // They point into row_.
  std::vector<AinodeCell> cells_;
};

}  // namespace ainode::postgres
