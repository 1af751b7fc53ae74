#include "udf/duckdb/open_call.h"

#include "udf/common/arguments.h"
#include "udf/common/call_stream.h"
#include "udf/duckdb/zone_rules.h"

namespace ainode::duck {
namespace {

// Short, since its end is how the node learns that a client was killed, or left its query hanging.
// A query that outstays it opens its job again.
constexpr int64_t kLeaseMs = 3000;
// DuckDB's Python client looks for Ctrl-C once in fifty chunks.
constexpr double kPollSeconds = 0.008;
// Below every handle, so that the query finds the real one with max().
constexpr int64_t kNoHandle = INT64_MIN;
// Enough to keep a node busy, and little enough for the stream to hold in memory.
constexpr int64_t kAheadOfNodeBytes = 12 * kMiB;
constexpr int64_t kAheadOfClusterBytes = 64 * kMiB;

// As in "store = north, item = NULL".
std::string key_at(const std::vector<Column>& keys, idx_t row) {
  std::string key;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (i > 0) key += i % 2 == 1 ? " = " : ", ";
    key += keys[i].is_null(row) ? "NULL" : keys[i].text(row);
  }
  return key;
}

// With no series the type is unknown, so the arguments are judged as what they seem to be.
std::string_view guess_time_type(const api::JobOptions& options) {
  const bool has_integer = parse_integer(options.freq) || parse_integer(options.as_of) ||
                           parse_integer(options.until_time) || parse_integer(options.since);
  return has_integer ? "integer" : "timestamp";
}

}  // namespace

OpenCall::OpenCall(CallSettings settings, Clock::time_point start,
                   std::shared_ptr<CallProgress> progress)
    : settings_(std::move(settings)),
      progress_(std::move(progress)),
      start_(start),
      input_(settings_.options) {}

const TimeColumnType& OpenCall::check_time_type(const Column& times) const {
  const TimeColumnType* time_type = find_time_column_type(times.type());
  if (time_type == nullptr) {
    fail_invalid(
        "time_col '{}' must be a date, a timestamp or an integer, but it is {}; pass a query that "
        "casts it",
        settings_.time_col, times.describe_type());
  }
  return *time_type;
}

void OpenCall::check_types(const std::vector<Column>& fields) const {
  const std::vector<std::string> covariates = udf::covariate_cols(settings_.options);
  const std::vector<std::string>& value_cols = settings_.options.value_cols;
  const size_t targets = std::max<size_t>(value_cols.size(), 1);
  if (fields.size() != 1 + targets + covariates.size())
    fail_invalid("the rows do not match the call");
  check_time_type(fields[0]);
  for (size_t i = 0; i < targets; ++i) {
    if (fields[1 + i].is_numeric()) continue;
    fail_invalid("{} '{}' must be numeric, but it is {}; pass a query that casts it to DOUBLE",
                 value_cols.empty() ? "value_col" : "the target",
                 value_cols.empty() ? settings_.value_col : value_cols[i],
                 fields[1 + i].describe_type());
  }
  for (size_t i = 0; i < covariates.size(); ++i) {
    const Column& field = fields[1 + targets + i];
    if (field.is_numeric() || field.is_label()) continue;
    fail_invalid(
        "the covariate '{}' must be numeric, boolean or text, but it is {}; pass a query that "
        "casts it",
        covariates[i], field.describe_type());
  }
}

udf::CallStream& OpenCall::open_stream() {
  api::JobOptions options = settings_.options;
  options.__set_lease_ms(kLeaseMs);
  options.__set_time_type(
      std::string(time_type_ != nullptr ? time_type_->times.wire_name : guess_time_type(options)));
  if (options.time_type == "timestamptz" && !options.__isset.timezone) {
    options.__set_timezone(connection_zone_);
  }
  if (options.__isset.timezone) {
    if (const auto rules = zone_rules(options.timezone)) udf::set_zone_changes(*rules, options);
  }
  Endpoint endpoint = Endpoint::from_environment();
  most_unanswered_bytes_ = endpoint.cluster ? kAheadOfClusterBytes : kAheadOfNodeBytes;
  udf::CallStream& stream = stream_.emplace(
      std::move(endpoint), options, start_,
      time_type_ != nullptr ? time_type_->times : udf::TimeType(), settings_.time_col);
  if (udf::needs_latest_times(options)) stream.job().set_latest_times(input_.latest_times());
  return stream;
}

void OpenCall::collect(const Column& series, const Column& sizes, const std::vector<Column>& fields,
                       idx_t count, const Output& handles) {
  check_types(fields);
  const TimeColumnType& time_type = check_time_type(fields[0]);
  for (idx_t begin = 0, end = 0; begin < count; begin = end) {
    const std::optional<int64_t> number = series.integer(begin);
    while (end < count && series.integer(end) == number) ++end;
    const int64_t handle =
        input_
            .collect(fields, time_type,
                     {number.value_or(0), sizes.integer(begin).value_or(0), begin, end})
            .value_or(kNoHandle);
    for (idx_t row = begin; row < end; ++row) handles.set(row, handle);
  }
}

void OpenCall::submit(const Submissions& series, idx_t count, const Output& indexes) {
  const std::scoped_lock lock(mutex_);
  if (stream_) fail_invalid("{}", kRunsTwice);
  time_type_ = &check_time_type(series.times);
  if (!series.zones.is_null(0)) connection_zone_ = series.zones.text(0);
  const Column numbers_of_totals = series.totals.items();
  for (idx_t row = 0; row < count; ++row) {
    const duckdb_list_entry range =
        series.totals.is_null(row) ? duckdb_list_entry{} : series.totals.range(row);
    std::vector<int64_t> totals(range.length);
    for (idx_t i = 0; i < range.length; ++i)
      totals[i] = numbers_of_totals.integer(range.offset + i).value_or(0);
    indexes.set(
        row, input_.submit(series.handles.is_null(row) ? std::nullopt : series.handles.integer(row),
                           key_at(series.keys, row), series.groups.integer(row).value_or(0),
                           series.places.integer(row).value_or(0), totals));
  }
}

Polled OpenCall::poll() {
  const std::scoped_lock lock(mutex_);
  udf::CallStream& stream = stream_ ? *stream_ : open_stream();
  input_.feed(stream, most_unanswered_bytes_);
  progress_->update(stream.job().progress(), stream.answered(), input_.submitted());
  std::vector<api::SeriesResult> results;
  for (udf::CallStream::Parts& parts : stream.poll(seconds_from_now(kPollSeconds)))
    std::ranges::move(parts, std::back_inserter(results));
  if (stream.is_done()) progress_->finish();
  return {stream.is_done(), stream.job().model(), std::move(results)};
}

}  // namespace ainode::duck
