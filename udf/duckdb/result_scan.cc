#include "udf/duckdb/result_scan.h"

#include <thread>

#include "ainode/common/net/serialize.h"
#include "udf/duckdb/call_site.h"
#include "udf/duckdb/result_cells.h"
#include "udf/duckdb/table_function.h"

namespace ainode::duck {
namespace {

// Keeps the scan on the thread that runs the query. While any other thread waits in it, DuckDB 1
// spins a core that the worker needs, and DuckDB's Python client cannot be interrupted.
//
// The scan asks for a task on every thread, so the caller is sure to get one; then the others
// leave.
class Scanners {
 public:
  explicit Scanners(std::thread::id caller) : caller_(caller) {}

  // `has_joined` is the task's own. The last task never leaves.
  bool should_leave(bool& has_joined) {
    // The query may be run by another thread than the one that bound it.
    constexpr double kCallerComesWithinSeconds = 0.25;
    const bool is_caller = std::this_thread::get_id() == caller_;
    const std::scoped_lock lock(mutex_);
    if (!std::exchange(has_joined, true)) ++count_;
    if (!first_call_) first_call_ = Clock::now();
    caller_has_come_ = caller_has_come_ || is_caller;
    const bool leaves =
        !is_caller && count_ > 1 &&
        (caller_has_come_ || seconds_since(*first_call_) > kCallerComesWithinSeconds);
    if (leaves) --count_;
    return leaves;
  }

 private:
  const std::thread::id caller_;
  std::mutex mutex_;
  std::optional<Clock::time_point> first_call_;
  int count_ = 0;
  bool caller_has_come_ = false;
};

std::vector<udf::ResultColumn> columns_of(const CallSettings& settings) {
  return udf::columns_of_function(settings.options.operation);
}

struct Binding {
  std::shared_ptr<CallSite> site;
  std::thread::id caller = std::this_thread::get_id();
};

// DuckDB destroys it when the query ends in any way, which closes the job.
class Scan {
 public:
  explicit Scan(const Binding& bound)
      : site_(bound.site), columns_(columns_of(site_->settings())), scanners_(bound.caller) {}

  // Returns how many rows it wrote; none ends the task.
  idx_t fill(duckdb_data_chunk chunk, bool& has_joined) {
    if (scanners_.should_leave(has_joined)) return 0;
    const std::scoped_lock lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
    try {
      if (!call_) call_ = site_->take();
      if (next_result_ == polled_.results.size()) {
        if (polled_.is_done) return 0;
        polled_ = call_->poll();
        next_result_ = 0;
      }
      return polled_.results.empty() ? write_heartbeat(chunk) : write_rows(chunk);
    } catch (const std::exception&) {
      failure_ = std::current_exception();
      throw;
    }
  }

 private:
  static Output column(duckdb_data_chunk chunk, idx_t index) {
    return Output(duckdb_data_chunk_get_vector(chunk, index));
  }

  // A row of no series, which the join drops. DuckDB looks for Ctrl-C between chunks.
  static idx_t write_heartbeat(duckdb_data_chunk chunk) {
    for (idx_t i = 0; i < duckdb_data_chunk_get_column_count(chunk); ++i)
      column(chunk, i).set_null(0);
    return 1;
  }

  idx_t write_rows(duckdb_data_chunk chunk) {
    idx_t row = 0;
    for (; row < duckdb_vector_size() && next_result_ < polled_.results.size(); ++row) {
      const api::SeriesResult& result = polled_.results[next_result_];
      idx_t index = 0;
      column(chunk, index++).set(row, result.index);
      column(chunk, index++).set(row, rows_written_++);
      for (const udf::ResultColumn& each : columns_) {
        write_cell(each.kind, each.read({polled_.model, result, next_row_}), column(chunk, index++),
                   row);
      }
      if (++next_row_ < udf::row_count(result)) continue;
      next_row_ = 0;
      ++next_result_;
    }
    return row;
  }

  const std::shared_ptr<CallSite> site_;
  const std::vector<udf::ResultColumn> columns_;
  Scanners scanners_;

  std::mutex mutex_;
  // Guarded by mutex_.
  std::shared_ptr<OpenCall> call_;
  std::exception_ptr failure_;
  Polled polled_;
  size_t next_result_ = 0;
  size_t next_row_ = 0;
  int64_t rows_written_ = 0;
};

void bind(duckdb_bind_info info) try {
  const CallSettings settings{deserialize<api::JobOptions>(from_hex(parameter(info, 1))),
                              parameter(info, 2), parameter(info, 3), parameter(info, 4)};
  const int64_t number = parse_integer(parameter(info, 0)).value_or(0);
  duckdb_bind_set_bind_data(info, new Binding{CallSite::bind(number, settings)}, destroy<Binding>);
  duckdb_bind_add_result_column(info, "__ainode_index", type_of(DUCKDB_TYPE_BIGINT).get());
  duckdb_bind_add_result_column(info, "__ainode_row", type_of(DUCKDB_TYPE_BIGINT).get());
  for (const udf::ResultColumn& column : columns_of(settings)) {
    duckdb_bind_add_result_column(info, std::string(column.name).c_str(),
                                  type_of_kind(column.kind).get());
  }
  // So large that the join builds on the series, which submits them all before this scan begins.
  duckdb_bind_set_cardinality(info, idx_t{1} << 50, /*is_exact=*/false);
} catch (const std::exception& error) {
  duckdb_bind_set_error(info, for_user(error).c_str());
}

void start_scan(duckdb_init_info info) {
  constexpr idx_t kEveryThread = 4096;
  const auto& bound = *static_cast<const Binding*>(duckdb_init_get_bind_data(info));
  duckdb_init_set_init_data(info, new (std::nothrow) Scan(bound), destroy<Scan>);
  duckdb_init_set_max_threads(info, kEveryThread);
}

void start_task(duckdb_init_info info) {
  duckdb_init_set_init_data(info, new (std::nothrow) bool(false), destroy<bool>);
}

void fill(duckdb_function_info info, duckdb_data_chunk chunk) try {
  auto* scan = static_cast<Scan*>(duckdb_function_get_init_data(info));
  auto* has_joined = static_cast<bool*>(duckdb_function_get_local_init_data(info));
  if (scan == nullptr || has_joined == nullptr) throw std::bad_alloc();
  duckdb_data_chunk_set_size(chunk, scan->fill(chunk, *has_joined));
} catch (const std::exception& error) {
  duckdb_function_set_error(info, for_user(error).c_str());
}

}  // namespace

void add_result_scan(duckdb_connection connection) {
  add_table_function(connection, {"__ainode_results",
                                  {DUCKDB_TYPE_BIGINT, DUCKDB_TYPE_VARCHAR, DUCKDB_TYPE_VARCHAR,
                                   DUCKDB_TYPE_VARCHAR, DUCKDB_TYPE_VARCHAR},
                                  bind,
                                  start_scan,
                                  start_task,
                                  fill});
}

}  // namespace ainode::duck
