#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ainode/base/units.h"
#include "ainode/series/regular_series.h"

namespace ainode {

// What bounds the node's own memory.
struct Limits {
  int64_t max_horizon = 10'000;
  int64_t max_jobs = 1024;
  // Requests and results held for all jobs together. Each job may hold one series beyond it.
  int64_t max_queued_bytes = 256 * kMiB;
};

// One call's arguments with their defaults, as JobOptions in thrift/ainode.thrift explains them.
struct JobOptions {
  std::optional<std::string> model;
  std::optional<int64_t> horizon;
  std::string time_type = "timestamp";
  double level = 0.8;
  std::vector<double> quantiles;
  std::optional<std::string> freq;
  std::optional<int64_t> context;
  std::vector<std::string> future_covariate_cols;
  std::vector<std::string> past_covariate_cols;
  std::optional<double> min_value;
  std::optional<double> max_value;
  std::string on_error = "status";
  std::optional<double> timeout;
  std::string options;
  int64_t lease_ms = 60'000;

  // Throws an Error that names the first bad argument. Those that depend on the model come later.
  void check(const Limits& limits) const;
  SeriesRules series_rules() const;
};

}  // namespace ainode
