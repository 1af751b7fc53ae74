#include "udf/duckdb/call_input.h"

#include <cmath>

#include "ainode/common/base/packed.h"
#include "ainode/common/net/serialize.h"
#include "gen/ainode_constants.h"
#include "udf/common/arguments.h"

namespace ainode::duck {
namespace {

double number_at(const Column& column, idx_t row) {
  return column.is_null(row) ? NAN : column.number(row);
}

udf::SeriesBuilder new_builder(size_t value_cols, std::span<const Column> fields, int64_t rows) {
  std::vector<bool> is_text;
  for (const Column& covariate : fields.subspan(1 + std::max<size_t>(value_cols, 1)))
    is_text.push_back(!covariate.is_numeric());
  udf::SeriesBuilder builder(value_cols, is_text, api::g_ainode_constants.MAX_FRAME_BYTES);
  builder.reserve(rows);
  return builder;
}

void add_rows(std::span<const Column> fields, const TimeColumnType& time_type,
              const CallInput::Run& run, udf::SeriesBuilder& builder) {
  const std::span<const Column> covariates = fields.subspan(1 + builder.targets());
  for (idx_t row = run.begin; row < run.end; ++row) {
    builder.add_row(time_type.read(fields[0], row));
    for (size_t i = 0; i < builder.targets(); ++i)
      builder.add_value(i, number_at(fields[1 + i], row));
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

CallInput::CallInput(const api::JobOptions& options)
    : options_(options), notes_latest_times_(udf::needs_latest_times(options)) {}

std::optional<int64_t> CallInput::collect(std::span<const Column> fields,
                                          const TimeColumnType& time_type, const Run& run) {
  const auto targets = fields.subspan(1, std::max<size_t>(options_.value_cols.size(), 1));
  std::unique_lock lock(mutex_);
  for (idx_t row = run.end; notes_latest_times_ && row-- > run.begin;) {
    const auto has_value = [&](const Column& target) {
      return !std::isnan(number_at(target, row));
    };
    if (std::ranges::any_of(targets, has_value)) latest_times_.add(time_type.read(fields[0], row));
  }
  std::shared_ptr<Incomplete>& slot = incomplete_[run.series];
  if (!slot)
    slot = std::make_shared<Incomplete>(
        new_builder(options_.value_cols.size(), fields, run.series_rows));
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

int64_t CallInput::submit(std::optional<int64_t> handle, std::string_view key, int64_t group,
                          int64_t place, std::vector<int64_t> totals) {
  const std::scoped_lock lock(mutex_);
  if (!incomplete_.empty()) fail_invalid("{}", kRunsTwice);
  numbers_per_submission_ = totals.size() + 1;
  totals.push_back(handle ? *handle : series_.append(serialize(api::Series())));
  const int64_t offset = submissions_.append(pack(totals).append(key));
  if (!options_.group_cols.empty()) members_.push_back({group, place, submitted_, offset});
  return submitted_++;
}

void CallInput::feed(udf::CallStream& stream, int64_t most_bytes) {
  const std::scoped_lock lock(mutex_);
  if (fed_ == 0) std::ranges::sort(members_);
  for (; fed_ < submitted_ && stream.job().unanswered_bytes() < most_bytes; ++fed_) {
    const Member next =
        members_.empty() ? Member{.index = fed_, .offset = next_submission_} : members_[fed_];
    if (fed_ > 0 && !members_.empty() && next.group != members_[fed_ - 1].group) stream.end_group();
    int64_t after = next.offset;
    const std::string submission = submissions_.read(after);
    const size_t key_start = sizeof(int64_t) * numbers_per_submission_;
    std::vector<int64_t> totals = unpack<int64_t>(submission.substr(0, key_start), "a submission");
    int64_t handle = totals.back();
    totals.pop_back();
    const std::string key = submission.substr(key_start);
    if (handle >= 0) {
      auto series = deserialize<api::Series>(series_.read(handle));
      series.__set_key(key);
      stream.add(next.index, std::move(series), std::move(totals));
    } else if (stream.job().has_opened()) {
      stream.add_oversized(next.index, key, -handle, std::move(totals));
    } else {
      return;  // The refusal quotes the node's limit, which is not known yet.
    }
    next_submission_ = after;
  }
  if (fed_ == submitted_) stream.end_input();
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
