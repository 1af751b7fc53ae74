#include "udf/duckdb/call_input.h"

#include <cmath>
#include <cstring>

#include "ainode/common/net/serialize.h"
#include "gen/ainode_constants.h"

namespace ainode::duck {
namespace {

double number_at(const Column& column, idx_t row) {
  return column.is_null(row) ? NAN : column.number(row);
}

udf::SeriesBuilder new_builder(std::span<const Column> fields, int64_t rows) {
  std::vector<bool> is_text;
  for (const Column& covariate : fields.subspan(2)) is_text.push_back(!covariate.is_numeric());
  udf::SeriesBuilder builder(is_text, api::g_ainode_constants.MAX_FRAME_BYTES);
  builder.reserve(rows);
  return builder;
}

void add_rows(std::span<const Column> fields, const TimeColumnType& time_type,
              const CallInput::Run& run, udf::SeriesBuilder& builder) {
  const std::span<const Column> covariates = fields.subspan(2);
  for (idx_t row = run.begin; row < run.end; ++row) {
    builder.add_row(time_type.read(fields[0], row), number_at(fields[1], row));
    for (size_t i = 0; i < covariates.size(); ++i) {
      const Column& column = covariates[i];
      if (column.is_numeric()) {
        builder.add_number(i, number_at(column, row));
      } else {
        builder.add_category(i,
                             column.is_null(row) ? std::nullopt : std::optional(column.text(row)));
      }
    }
  }
}

}  // namespace

std::optional<int64_t> CallInput::collect(std::span<const Column> fields,
                                          const TimeColumnType& time_type, const Run& run) {
  std::unique_lock lock(mutex_);
  for (idx_t row = run.end; notes_latest_times_ && row-- > run.begin;) {
    if (!std::isnan(number_at(fields[1], row))) latest_times_.add(time_type.read(fields[0], row));
  }
  std::shared_ptr<Incomplete>& slot = incomplete_[run.series];
  if (!slot) slot = std::make_shared<Incomplete>(new_builder(fields, run.series_rows));
  const std::shared_ptr<Incomplete> series = slot;
  lock.unlock();

  udf::SeriesBuilder& builder = series->builder;
  {
    const std::scoped_lock adding(series->mutex);
    add_rows(fields, time_type, run, builder);
    if (builder.rows() < run.series_rows) return std::nullopt;
  }
  const std::string record = builder.is_oversized() ? "" : serialize(builder.build(""));
  lock.lock();
  incomplete_.erase(run.series);
  return builder.is_oversized() ? -builder.bytes() : series_.append(record);
}

int64_t CallInput::submit(std::optional<int64_t> handle, std::string_view key) {
  const std::scoped_lock lock(mutex_);
  if (!incomplete_.empty()) fail(ErrorCode::kInternal, "DuckDB gave only part of a series' rows");
  const int64_t stored = handle ? *handle : series_.append(serialize(api::Series()));
  submissions_.append(formatted(
      "{}{}", std::string_view(reinterpret_cast<const char*>(&stored), sizeof(stored)), key));
  return submitted_++;
}

void CallInput::feed(JobStream& job, int64_t most_bytes) {
  const std::scoped_lock lock(mutex_);
  while (job.added() < submitted_ && job.unanswered_bytes() < most_bytes) {
    int64_t after = next_submission_;
    const std::string submission = submissions_.read(after);
    int64_t handle = 0;
    std::memcpy(&handle, submission.data(), sizeof(handle));
    const std::string key = submission.substr(sizeof(handle));
    if (handle >= 0) {
      auto series = deserialize<api::Series>(series_.read(handle));
      series.__set_key(key);
      job.add(series);
    } else if (job.has_opened()) {
      job.add_oversized(key, -handle);
    } else {
      return;  // The refusal quotes the node's limit, which is not known yet.
    }
    next_submission_ = after;
  }
  if (job.added() == submitted_) job.end_input();
}

int64_t CallInput::submitted() const {
  const std::scoped_lock lock(mutex_);
  return submitted_;
}

std::vector<int64_t> CallInput::latest_times() const {
  const std::scoped_lock lock(mutex_);
  return latest_times_.ascending();
}

}  // namespace ainode::duck
