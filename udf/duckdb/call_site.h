#pragma once

#include <memory>
#include <mutex>

#include "udf/duckdb/open_call.h"

namespace ainode::duck {

// A call as it stands in a bound query. DuckDB binds the query anew for each execution (see
// statement.h), but a recursive CTE may run the call many times, one run after another. Its number,
// written into the query's text, is how the functions of that query find each other. Thread-safe.
class CallSite {
 public:
  static int64_t next_number();
  // The site lives as long as a plan holds it.
  static std::shared_ptr<CallSite> bind(int64_t number, const CallSettings& settings);
  static std::shared_ptr<CallSite> find(int64_t number);
  // CallProgress::watch, of the latest run that reads `source`.
  static std::optional<std::string> watch(std::string_view source);

  explicit CallSite(CallSettings settings) : settings_(std::move(settings)) {}

  const CallSettings& settings() const { return settings_; }

  // The run that is taking series. Begins one if there is none.
  std::shared_ptr<OpenCall> current();
  // The same, for the last step before the results are read. Throws an Error if it comes after.
  std::shared_ptr<OpenCall> submitting();
  // Ends its input, and hands it over.
  std::shared_ptr<OpenCall> take();

 private:
  // With mutex_ held.
  std::shared_ptr<OpenCall>& begun();

  const CallSettings settings_;
  const Clock::time_point start_ = Clock::now();
  std::mutex mutex_;
  // Guarded by mutex_.
  std::shared_ptr<OpenCall> current_;
  std::weak_ptr<CallProgress> progress_;
  bool is_copied_ = false;
  bool is_submitting_ = false;
  bool was_read_first_ = false;
  bool has_run_ = false;
};

}  // namespace ainode::duck
