#include "udf/duckdb/open_call.h"

#include <cmath>
#include <unordered_map>

#include "ainode/base/packed.h"
#include "ainode/base/paths.h"
#include "udf/common/arguments.h"
#include "udf/common/results.h"
#include "udf/duckdb/zone_rules.h"

namespace ainode::duck {
namespace {

// Short, since its end is how the node learns that a client was killed, or left its query hanging.
// A query that outstays it opens its job again.
constexpr int64_t kLeaseMs = 3000;
// DuckDB's Python client looks for Ctrl-C once in fifty chunks.
constexpr double kPollSeconds = 0.008;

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

std::vector<Column> fields_of(const Column& rows) {
  if (rows.type() != DUCKDB_TYPE_LIST || rows.items().type() != DUCKDB_TYPE_STRUCT) {
    fail_invalid("the rows must be a list of structs");
  }
  const Column items = rows.items();
  std::vector<Column> fields;
  fields.reserve(items.field_count());
  for (idx_t i = 0; i < items.field_count(); ++i) fields.push_back(items.field(i));
  return fields;
}

// With no series the type is unknown, so the arguments are judged as what they seem to be.
std::string_view guess_time_type(const api::JobOptions& options) {
  const bool has_integer = parse_integer(options.freq) || parse_integer(options.as_of) ||
                           parse_integer(options.until_time) || parse_integer(options.since);
  return has_integer ? "integer" : "timestamp";
}

}  // namespace

const TimeColumnType& OpenCall::check_types(const std::vector<Column>& fields) const {
  const std::vector<std::string> covariates = udf::covariate_cols(settings_.options);
  if (fields.size() != 2 + covariates.size()) fail_invalid("the rows do not match the call");
  const TimeColumnType* time_type = find_time_column_type(fields[0].type());
  if (time_type == nullptr) {
    fail_invalid("time_col '", settings_.time_col,
                 "' must be a date, a timestamp or an integer, but it is ",
                 fields[0].describe_type(), "; pass a query that casts it");
  }
  if (!fields[1].is_numeric()) {
    fail_invalid("value_col '", settings_.value_col, "' must be numeric, but it is ",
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
  stream_ = JobStream::open(Endpoint::from_environment(), std::move(options), start_);
  return *stream_;
}

void OpenCall::submit(const Column& keys, const Column& rows, idx_t count, int64_t* indexes) {
  const std::vector<Column> fields = fields_of(rows);
  const TimeColumnType& time_type = check_types(fields);
  for (idx_t row = 0; row < count; ++row) {
    api::Series series =
        read_series(fields, time_type, rows.is_null(row) ? duckdb_list_entry{} : rows.range(row));
    if (!keys.is_null(row)) series.__set_key(std::string(keys.text(row)));
    const std::scoped_lock lock(mutex_);
    if (has_polled_) fail_invalid(kRunsTwice);
    time_type_ = &time_type;
    indexes[row] = stream().add(series);
  }
}

void OpenCall::note_times(const Column& rows, idx_t count) {
  const std::vector<Column> fields = fields_of(rows);
  const TimeColumnType& time_type = check_types(fields);
  LatestTimes latest;
  for (idx_t row = 0; row < count; ++row) {
    const duckdb_list_entry range = rows.is_null(row) ? duckdb_list_entry{} : rows.range(row);
    for (idx_t i = range.offset + range.length; i-- > range.offset;) {
      const bool has_value = !fields[1].is_null(i) && !std::isnan(fields[1].number(i));
      if (has_value) latest.add(time_type.read(fields[0], i));
    }
  }
  const std::scoped_lock lock(mutex_);
  for (const int64_t time : latest.ascending()) latest_times_.add(time);
}

Polled OpenCall::poll() {
  const std::scoped_lock lock(mutex_);
  JobStream& job = stream();
  if (!std::exchange(has_polled_, true) && udf::needs_latest_times(settings_.options)) {
    job.set_latest_times(latest_times_.ascending());
  }
  job.end_input();
  if (job.progress() || !environment("AINODE_PROGRESS")) {
    progress_bar_.show(job.progress());
  } else {
    progress_bar_.show_series(job.answered(), job.added());
  }
  std::vector<api::SeriesResult> results;
  for (api::SeriesResult& result : job.poll(seconds_from_now(kPollSeconds))) {
    udf::add_for_host(std::move(result), time_type_->times, settings_.time_col, settings_.options,
                      results);
  }
  if (job.is_done()) progress_bar_.show(std::nullopt);
  return {job.is_done(), job.model(), std::move(results)};
}

}  // namespace ainode::duck
