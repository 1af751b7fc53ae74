#pragma once

#include <memory>
#include <mutex>

#include "udf/duckdb/open_call.h"

namespace ainode::duck {

// A call as it stands in a bound query, which may run many times. Its number, written into the
// query's text, is how the functions of that query find each other. Thread-safe.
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

  // Begins a run, and drops one that failed before its results were read.
  void open(std::string connection_zone, std::string source);
  // The run that is taking series.
  std::shared_ptr<OpenCall> current();
  // Ends its input, and hands it over.
  std::shared_ptr<OpenCall> take();

 private:
  const CallSettings settings_;
  std::mutex mutex_;
  // Guarded by mutex_.
  std::shared_ptr<OpenCall> current_;
  std::string source_;
  std::weak_ptr<CallProgress> progress_;
};

}  // namespace ainode::duck
