#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ainode/common/base/units.h"
#include "ainode/common/model_info/model_spec.h"
#include "ainode/common/model_info/request.h"
#include "ainode/forecasting/series/rules.h"

namespace ainode {

// What bounds the node's own memory.
struct Limits {
  int64_t max_frame_bytes = 64 * kMiB;
  // Rows of one series.
  int64_t max_points = 4'000'000;
  int64_t max_covariates = 256;
  int64_t max_horizon = 10'000;
  // Of a backtest, or points to judge, in one series.
  int64_t max_windows = 50'000;
  // On each address.
  int64_t max_connections = 2048;
  int64_t max_jobs = 1024;
  // Series, requests and results held for all jobs together. Calls under way may hold as much
  // again.
  int64_t max_queued_bytes = 256 * kMiB;
};

// One call's arguments as they were given. JobOptions in thrift/ainode.thrift explains them.
struct JobOptions {
  std::string operation = "forecast";
  std::optional<std::string> model;
  std::optional<int64_t> horizon;
  std::optional<std::string> until_time;
  std::string time_type = "timestamp";
  std::string timezone = "UTC";
  std::optional<double> level;
  std::vector<double> quantiles;
  std::optional<std::string> freq;
  std::optional<std::string> align;
  std::string duplicates = "error";
  std::optional<std::string> fill;
  std::optional<std::string> as_of;
  std::optional<int64_t> context;
  std::vector<std::string> future_covariate_cols;
  std::vector<std::string> past_covariate_cols;
  std::optional<double> min_value;
  std::optional<double> max_value;
  std::string on_error = "status";
  std::optional<double> timeout;
  std::string options;
  std::optional<int64_t> windows;
  std::optional<int64_t> stride;
  std::optional<int64_t> last_n;
  std::optional<std::string> since;
  int64_t lease_ms = 60'000;
  bool partial_results = false;
  std::string owner;
  bool raw = false;
  // These three are packed, as on the wire.
  std::string latest_times;
  std::string zone_changes;
  std::string zone_offsets;
  // Not on the wire. Keys of `options` that the model does not take are no error.
  bool skips_foreign_options = false;
  // Not on the wire. The user of this machine who opens the job, where that is known.
  std::optional<uid_t> user;
};

enum class Operation : uint8_t { kForecast, kBacktest, kEvaluate, kDetectAnomalies, kInspect };
std::string_view name_of(Operation operation);
enum class OnError : uint8_t { kStatus, kFail, kFallback };
enum class Strategy : uint8_t { kLast, kMean, kDrift };

// The keys of the argument `options`.
struct ModelOptions {
  // Every model takes it, since it also serves the fallback and the scale of MASE.
  std::optional<int64_t> season;
  // The others that were given, and that the model has to take.
  std::vector<std::string> keys;
  int64_t samples = RequestShape().samples;
  uint64_t seed = 0;
  bool revin = true;
  // Of a baseline.
  Strategy strategy = Strategy::kLast;
};

// The same arguments once they are checked, parsed and given their defaults.
struct JobSettings {
  // Throws an Error that names the first bad argument. Those that depend on the model come later.
  JobSettings(const JobOptions& options, const Limits& node_limits);

  // Of any series' forecast. With `until`, the number depends on the series.
  int64_t most_steps() const { return rules.until ? limits.max_horizon : rules.horizon; }
  // The arrays of a window with this many steps.
  int64_t window_bytes(int64_t steps) const;

  Operation operation;
  SeriesRules rules;
  OnError on_error;
  Limits limits;
  double level;
  std::vector<double> quantiles;
  int64_t context;
  double min_value;
  double max_value;
  ModelOptions model_options;
  int64_t windows;
  int64_t stride;
  std::optional<int64_t> last_n;
  std::optional<int64_t> since;
  std::optional<double> timeout_seconds;
  int64_t lease_ms;
  bool wants_partials;
  std::string owner;
  std::optional<uid_t> user;
  // What each series' message says of arguments that have no effect on this input.
  std::string note;
};

// The keys of `options` that a model takes. A baseline has no spec.
std::vector<std::string> option_keys(const ModelSpec* spec);

}  // namespace ainode
