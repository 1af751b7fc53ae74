#include "udf/duckdb/open_call.h"

#include <cmath>
#include <map>
#include <unordered_map>

#include "ainode/base/packed.h"
#include "udf/duckdb/arguments.h"

namespace ainode::duck {
namespace {

// Short, since its end is how the node learns of Ctrl-C. A query that outstays it reopens its job.
constexpr int64_t kLeaseMs = 3000;
constexpr double kPollSeconds = 0.1;

struct OpenCalls {
  std::mutex mutex;
  std::map<int64_t, std::shared_ptr<OpenCall>> by_id;
  int64_t last_id = 0;
};

// Never destroyed: DuckDB's threads may still be running when the process exits.
OpenCalls& open_calls() {
  static auto* const calls = new OpenCalls();
  return *calls;
}

std::string pack_numbers(const Column& column, duckdb_list_entry range) {
  std::vector<double> numbers(range.length);
  for (idx_t i = 0; i < range.length; ++i) {
    numbers[i] = column.is_null(range.offset + i) ? NAN : column.number(range.offset + i);
  }
  return pack(numbers);
}

api::Covariate read_covariate(const Column& column, duckdb_list_entry range) {
  api::Covariate covariate;
  if (column.is_numeric()) {
    covariate.__set_numbers(pack_numbers(column, range));
    return covariate;
  }
  std::unordered_map<std::string_view, int32_t> known;
  std::vector<int32_t> codes(range.length, -1);
  covariate.__isset.categories = true;
  for (idx_t i = 0; i < range.length; ++i) {
    if (column.is_null(range.offset + i)) continue;
    const auto [entry, is_new] = known.emplace(column.text(range.offset + i), known.size());
    if (is_new) covariate.categories.emplace_back(entry->first);
    codes[i] = entry->second;
  }
  covariate.__set_codes(pack(codes));
  return covariate;
}

api::Series read_series(const std::vector<Column>& fields, const TimeColumnType& time_type,
                        duckdb_list_entry range) {
  std::vector<int64_t> times(range.length);
  for (idx_t i = 0; i < range.length; ++i) times[i] = time_type.read(fields[0], range.offset + i);
  api::Series series;
  series.__set_times(pack(times));
  series.__set_values(pack_numbers(fields[1], range));
  for (size_t i = 2; i < fields.size(); ++i)
    series.covariates.push_back(read_covariate(fields[i], range));
  series.__isset.covariates = fields.size() > 2;
  return series;
}

}  // namespace

int64_t OpenCall::open(api::JobOptions options, std::string time_col, std::string value_col) {
  OpenCalls& calls = open_calls();
  const std::scoped_lock lock(calls.mutex);
  std::erase_if(calls.by_id, [](const auto& entry) { return entry.second->is_abandoned(); });
  calls.by_id[++calls.last_id] =
      std::make_shared<OpenCall>(std::move(options), std::move(time_col), std::move(value_col));
  return calls.last_id;
}

std::shared_ptr<OpenCall> OpenCall::find(int64_t id) {
  OpenCalls& calls = open_calls();
  const std::scoped_lock lock(calls.mutex);
  const auto found = calls.by_id.find(id);
  return found == calls.by_id.end() ? nullptr : found->second;
}

void OpenCall::close(int64_t id) {
  OpenCalls& calls = open_calls();
  const std::scoped_lock lock(calls.mutex);
  calls.by_id.erase(id);
}

OpenCall::OpenCall(api::JobOptions options, std::string time_col, std::string value_col)
    : options_(std::move(options)),
      time_col_(std::move(time_col)),
      value_col_(std::move(value_col)) {}

// Before the first poll the query may be reading a large table, for any length of time.
bool OpenCall::is_abandoned() {
  constexpr double kSincePollSeconds = 600;
  constexpr double kSinceStartSeconds = 86'400;
  const std::unique_lock lock(mutex_, std::try_to_lock);
  return lock && (last_poll_ ? seconds_since(*last_poll_) > kSincePollSeconds
                             : seconds_since(start_) > kSinceStartSeconds);
}

const TimeColumnType& OpenCall::check_types(const std::vector<Column>& fields) const {
  const std::vector<std::string> covariates = covariate_cols(options_);
  if (fields.size() != 2 + covariates.size()) fail_invalid("the rows do not match the call");
  const TimeColumnType* time_type = find_time_column_type(fields[0].type());
  if (time_type == nullptr) {
    fail_invalid("time_col '", time_col_, "' must be a date, a timestamp or an integer, but it is ",
                 fields[0].describe_type(), "; pass a query that casts it");
  }
  if (!fields[1].is_numeric()) {
    fail_invalid("value_col '", value_col_, "' must be numeric, but it is ",
                 fields[1].describe_type(), "; pass a query that casts it to DOUBLE");
  }
  for (size_t i = 0; i < covariates.size(); ++i) {
    const Column& field = fields[2 + i];
    if (field.is_numeric() || field.is_label()) continue;
    fail_invalid("the covariate '", covariates[i], "' must be numeric, boolean or text, but it is ",
                 field.describe_type(), "; pass a query that casts it");
  }
  return *time_type;
}

JobStream& OpenCall::stream() {
  if (stream_) return *stream_;
  api::JobOptions options = options_;
  options.__set_lease_ms(kLeaseMs);
  if (time_type_ != nullptr) {
    options.__set_time_type(std::string(time_type_->wire_name));
  } else {
    // With no series the type of times is unknown, and freq cannot be judged without it.
    options.__isset.freq = false;
  }
  return stream_.emplace(Endpoint::from_environment(), std::move(options), start_);
}

void OpenCall::submit(const Column& keys, const Column& rows, idx_t count, int64_t* indexes) {
  if (rows.type() != DUCKDB_TYPE_LIST || rows.items().type() != DUCKDB_TYPE_STRUCT) {
    fail_invalid("the rows must be a list of structs");
  }
  const Column items = rows.items();
  std::vector<Column> fields;
  for (idx_t i = 0; i < items.field_count(); ++i) fields.push_back(items.field(i));
  const TimeColumnType& time_type = check_types(fields);

  for (idx_t row = 0; row < count; ++row) {
    api::Series series =
        read_series(fields, time_type, rows.is_null(row) ? duckdb_list_entry{} : rows.range(row));
    if (!keys.is_null(row)) series.__set_key(std::string(keys.text(row)));
    const std::scoped_lock lock(mutex_);
    if (last_poll_) fail_invalid("a series came after the call's first poll");
    time_type_ = &time_type;
    indexes[row] = stream().add(series);
  }
}

void OpenCall::wait() {
  const std::scoped_lock lock(mutex_);
  receive();
  has_waited_ = true;
}

Polled OpenCall::poll() {
  const std::scoped_lock lock(mutex_);
  if (!std::exchange(has_waited_, false)) receive();
  return {stream().is_done(), stream().model(), std::exchange(results_, {})};
}

void OpenCall::receive() {
  last_poll_ = Clock::now();
  JobStream& job = stream();
  job.end_input();
  std::vector<api::SeriesResult> results;
  try {
    results = job.poll(seconds_from_now(kPollSeconds));
  } catch (const Error&) {
    progress_bar_.show(std::nullopt);
    throw;
  }
  progress_bar_.show(job.progress());
  for (api::SeriesResult& result : results) store_times(results_.emplace_back(std::move(result)));
}

void OpenCall::store_times(api::SeriesResult& result) const {
  std::vector<int64_t> times = unpack<int64_t>(result.times, "times");
  for (int64_t& time : times) {
    const std::optional<int64_t> stored = time_type_->to_stored(time);
    if (stored) {
      time = *stored;
      continue;
    }
    const std::string reason = cat("the type of time_col '", time_col_,
                                   "' cannot hold the forecast's times; cast it to a wider one");
    if (options_.on_error == "fail") fail(ErrorCode::kBadSeries, reason);
    result.__set_status("too_large");
    result.__set_message(reason);
    times.clear();
    break;
  }
  result.times = pack(times);
}

}  // namespace ainode::duck
