#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ainode/common/base/units.h"
#include "ainode/common/interface/interface.h"
#include "ainode/common/model_info/model_spec.h"
#include "ainode/common/model_info/request.h"
#include "ainode/forecasting/anomalies/criteria.h"
#include "ainode/forecasting/reconcile/reconcile.h"
#include "ainode/forecasting/series/rules.h"

namespace ainode {

// Of one group's results, so that they fit a frame.
inline constexpr int64_t kMostResultBytes = 48 * kMiB;
// Of one series or group in a scan for anomalies, so that their rows fit that.
inline constexpr int64_t kMostScannedPoints = 600'000;

// What bounds the node's own memory: the section [limits] of the config.
struct Limits {
  int64_t max_frame_bytes = 64 * kMiB;
  // Rows of one series.
  int64_t max_points = 4'000'000;
  int64_t max_covariates = 256;
  int64_t max_horizon = 10'000;
  // Of a backtest, or points to test against a band, in one series.
  int64_t max_windows = 50'000;
  // On each address.
  int64_t max_connections = 2048;
  int64_t max_jobs = 1024;
  // Series, requests and results held for all jobs together. Calls under way may hold as much
  // again.
  int64_t max_queued_bytes = 256 * kMiB;
};

// One call's arguments as they were given: a field for each row of common/interface/table.h.
struct JobOptions {
#define AINODE_FIELD(field, type) interface::type field;
#define AINODE_ARGUMENT(name, field, type, ...) AINODE_FIELD(field, type)
  AINODE_NODE_ARGUMENTS(AINODE_ARGUMENT)
  AINODE_CLIENT_FIELDS(AINODE_FIELD)
#undef AINODE_ARGUMENT
#undef AINODE_FIELD
  // Not on the wire. Keys of `options` that the model does not take are no error.
  bool skips_foreign_options = false;
  // Not on the wire. The user of this machine who opens the job, where that is known.
  std::optional<uid_t> user;
};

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

// One call's arguments once they are checked, with those that need it parsed.
struct JobSettings {
  // Throws an Error that names the first bad argument. Those that depend on the model come later.
  JobSettings(JobOptions given, const Limits& node_limits);

  bool runs_a_model() const { return function.has(interface::kModel); }
  // Whether its windows are to be scored, and so need the deciles.
  bool is_scored() const {
    return function.has(interface::kWindows) && !function.has(interface::kQuantiles);
  }
  // Whether its windows stay in the node, and only their scores are sent.
  bool returns_scores() const { return is_scored() && !has_totals(); }
  // Whether it judges points by the series' own past, and not by a prediction interval.
  bool scans_for_anomalies() const { return function.has(interface::kPoints) && !options.level; }
  bool calibrates() const { return options.calibrate.value_or(false); }
  bool accumulates() const { return options.cumulative.value_or(false); }
  bool has_totals() const { return !options.grouping_sets.empty(); }
  // Whether it needs the whole distribution of each step, and not only the levels that it returns.
  bool needs_shapes() const { return accumulates() || has_totals(); }
  // Whether more is done with a forecast once the models have made it.
  bool refines() const { return calibrates() || needs_shapes(); }
  // What explain gives the effects of: the covariates that are known in advance, and the holidays.
  std::vector<std::string> explained_covariates() const;
  // A backtest forecasts these steps too, as part of `rules.horizon`, and then drops them.
  int64_t gap() const { return options.gap.value_or(0); }
  // Of each target, unless it judges points.
  int64_t window_count() const {
    return function.has(interface::kEffects) ? std::ssize(explained_covariates())
                                             : options.windows.value_or(1);
  }
  // Of each series.
  int64_t target_count() const { return std::max<int64_t>(std::ssize(options.value_cols), 1); }
  // The ids, or labels, that `model` lists.
  std::vector<std::string> model_names(const std::string& default_model) const;
  // The longest horizon of a series in a group of that many. With `until`, each has its own.
  int64_t most_steps(int64_t group_size) const;
  // The arrays of a window with this many steps.
  int64_t window_bytes(int64_t steps) const;

  JobOptions options;
  const interface::Function& function;
  Limits limits;
  SeriesRules rules;
  OnError on_error;
  ModelOptions model_options;
  std::optional<int64_t> since;
  // Where it is a duration.
  std::optional<Frequency> stride;
  Criteria criteria;
  // If the call names one. Otherwise the client chooses.
  std::optional<Reconciliation> reconciliation;
  // What each series' message says of the call as a whole, such as an argument that has no effect.
  std::string note;
};

// The keys of `options` that a model takes. One that runs in the node has no spec.
std::vector<std::string> option_keys(std::string_view id, const ModelSpec* spec);

}  // namespace ainode
