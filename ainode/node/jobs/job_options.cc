#include "ainode/node/jobs/job_options.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "ainode/common/base/error.h"
#include "ainode/common/base/packed.h"
#include "ainode/common/model_info/config_json.h"
#include "ainode/forecasting/baselines/seasonal_naive.h"
#include "ainode/forecasting/calendar/time_text.h"
#include "ainode/forecasting/scoring/scores.h"

namespace ainode {
namespace {

// Of one series, so that it fits a frame.
constexpr int64_t kMostResultBytes = 48 * kMiB;

constexpr size_t kMostQuantiles = 199;
constexpr std::array<std::string_view, 5> kOperations = {"forecast", "backtest", "evaluate",
                                                         "detect_anomalies", "inspect"};

// `words` are in the order of the enum's values.
template <typename Enum, typename Words = std::initializer_list<std::string_view>>
Enum choose(std::string_view name, std::string_view text, const Words& words) {
  const auto* found = std::ranges::find(words, lower_case(trim(text)));
  if (found != words.end()) return static_cast<Enum>(found - words.begin());
  fail_invalid("{} must be one of '{}', but it is '{}'", name, join(words, "', '"), text);
}

void check_range(std::string_view name, std::optional<int64_t> value, int64_t lowest,
                 int64_t highest = INT64_MAX) {
  if (!value || (*value >= lowest && *value <= highest)) return;
  fail_invalid(
      "{} must be {}, but it is {}", name,
      *value < lowest ? formatted("at least {}", lowest) : formatted("at most {}", highest),
      *value);
}

void check_probability(std::string_view name, double value) {
  if (value > 0 && value < 1) return;
  fail_invalid("{} must be strictly between 0 and 1, such as 0.9, but it is {:.12g}", name, value);
}

void check_finite(std::string_view name, std::optional<double> value) {
  if (value && !std::isfinite(*value))
    fail_invalid("{} must be finite, but it is {:.12g}", name, *value);
}

// An argument that an operation would ignore is refused, since the user counts on its effect.
void check_arguments_are_used(const JobOptions& options, Operation operation) {
  const bool is_forecast = operation == Operation::kForecast;
  const bool has_windows = operation == Operation::kBacktest || operation == Operation::kEvaluate;
  const bool judges_points = operation == Operation::kDetectAnomalies;
  const auto allow = [&](std::string_view name, const auto& given, bool is_allowed,
                         std::string_view owners) {
    if (given && !is_allowed) fail_invalid("{} takes no {}; {}", options.operation, name, owners);
  };
  allow("horizon", options.horizon, is_forecast || has_windows,
        "forecast, backtest and evaluate do");
  allow("until", options.until_time, is_forecast, "forecast does, and as_of ends a series early");
  allow("partial_results", options.partial_results, is_forecast, "forecast does");
  allow("windows", options.windows, has_windows, "backtest and evaluate do");
  allow("stride", options.stride, has_windows, "backtest and evaluate do");
  allow("last_n", options.last_n, judges_points, "detect_anomalies does");
  allow("since", options.since, judges_points, "detect_anomalies does");
  allow("quantiles", !options.quantiles.empty(), is_forecast || operation == Operation::kBacktest,
        "forecast and backtest do");
  const bool runs_a_model = operation != Operation::kInspect;
  allow("model", options.model, runs_a_model, "it runs none");
  constexpr std::string_view kNoForecast = "it makes no forecast";
  allow("level", options.level, runs_a_model, kNoForecast);
  allow("context", options.context, runs_a_model, kNoForecast);
  allow("min_value", options.min_value, runs_a_model, kNoForecast);
  allow("max_value", options.max_value, runs_a_model, kNoForecast);
  allow("options", !trim(options.options).empty(), runs_a_model, kNoForecast);
  allow("on_error 'fallback'", lower_case(trim(options.on_error)) == "fallback", runs_a_model,
        kNoForecast);

  if (options.horizon && options.until_time) fail_invalid("give horizon or until, not both");
  if ((is_forecast || has_windows) && !options.horizon && !options.until_time) {
    fail_invalid("horizon is required: the number of steps to forecast{}",
                 is_forecast ? " (or until, the last time wanted)" : "");
  }
  if (judges_points && options.last_n.has_value() == options.since.has_value()) {
    fail_invalid("give either last_n, how many points to judge, or since, the first time to judge");
  }
}

void check_limits(const JobOptions& options, const Limits& limits) {
  const auto check = [](std::string_view name, std::optional<int64_t> value, std::string_view key,
                        int64_t limit) {
    if (!value || *value <= limit) return;
    fail_invalid("{} is {}, above the node's limit of {}; lower it, or raise {} under [limits]{}",
                 name, *value, limit, key, kInTheConfig);
  };
  check("horizon", options.horizon, "max_horizon", limits.max_horizon);
  check("windows", options.windows, "max_windows", limits.max_windows);
  check("last_n", options.last_n, "max_windows", limits.max_windows);
  check("the number of covariates",
        std::ssize(options.future_covariate_cols) + std::ssize(options.past_covariate_cols),
        "max_covariates", limits.max_covariates);
}

void check_numbers(const JobOptions& options) {
  check_range("horizon", options.horizon, 1);
  check_range("windows", options.windows, 1);
  check_range("stride", options.stride, 1, kMostSlots);
  check_range("last_n", options.last_n, 1);
  check_range("context", options.context, kFewestValues);
  check_range("lease_ms", options.lease_ms, 100, 3'600'000);
  if (options.level) check_probability("level", *options.level);
  for (const double quantile : options.quantiles) check_probability("each of quantiles", quantile);
  if (options.quantiles.size() > kMostQuantiles) {
    fail_invalid("quantiles may have {} levels, but it has {}", kMostQuantiles,
                 options.quantiles.size());
  }
  check_finite("min_value", options.min_value);
  check_finite("max_value", options.max_value);
  if (options.min_value && options.max_value && *options.min_value > *options.max_value) {
    fail_invalid("min_value ({:.12g}) is above max_value ({:.12g})", *options.min_value,
                 *options.max_value);
  }
  check_finite("timeout", options.timeout);
  if (options.timeout && *options.timeout <= 0) {
    fail_invalid("timeout must be a positive number of seconds, but it is {:.12g}",
                 *options.timeout);
  }
}

Zone read_zone(const JobOptions& options) {
  if (options.zone_changes.empty() && options.zone_offsets.empty()) {
    return Zone::named(options.timezone);
  }
  return Zone::listed({unpack<int64_t>(options.zone_changes, "zone_changes"),
                       unpack<int64_t>(options.zone_offsets, "zone_offsets")});
}

SeriesRules read_rules(const JobOptions& options) {
  SeriesRules rules{.timeline = {parse_time_type(options.time_type)},
                    .duplicates = choose<Duplicates>(
                        "duplicates", options.duplicates,
                        {"error", "sum", "count", "avg", "min", "max", "first", "last"}),
                    .fill = choose<Fill>("fill", options.fill.value_or("missing"),
                                         {"missing", "zero", "linear", "previous", "error"}),
                    .is_raw = options.raw,
                    .horizon = options.horizon.value_or(1),
                    .covariate_names = options.future_covariate_cols,
                    .known_covariates = options.future_covariate_cols.size()};
  rules.covariate_names.insert(rules.covariate_names.end(), options.past_covariate_cols.begin(),
                               options.past_covariate_cols.end());
  const Zone zone = read_zone(options);
  if (rules.timeline.type == TimeType::kTimestampTz) rules.timeline.zone = zone;
  if (options.freq) rules.frequency = parse_frequency(*options.freq, rules.timeline.type);
  if (options.as_of) {
    rules.as_of = parse_last_moment(*options.as_of, rules.timeline, "as_of");
    rules.as_of_stamp = parse_time(*options.as_of, rules.timeline, "as_of");
  }
  if (options.until_time) {
    rules.until = parse_last_moment(*options.until_time, rules.timeline, "until");
  }
  if (rules.sums_events()) {
    rules.input_end =
        find_input_end(unpack<int64_t>(options.latest_times, "latest_times"), rules.timeline);
  }
  if (options.align) {
    rules.align = choose<Align>("align", *options.align, {"nearest", "floor"});
  } else if (rules.duplicates == Duplicates::kSum || rules.duplicates == Duplicates::kCount) {
    rules.align = Align::kFloor;
  }
  if (rules.fill == Fill::kZero && !rules.frequency) {
    fail_invalid("fill 'zero' needs freq, such as '1 day', since a sparse series hides its step");
  }
  rules.has_implied_zeros = !options.fill && rules.sums_events();
  if (rules.has_implied_zeros) rules.fill = Fill::kZero;
  if (rules.until && rules.as_of && *rules.until <= *rules.as_of) {
    fail_invalid("until must be later than as_of");
  }
  return rules;
}

ModelOptions read_model_options(std::string_view text) {
  if (trim(text).empty()) return {};
  if (std::ssize(text) > 4 * kKiB)
    fail_invalid("options is over 4KiB long; it takes a few keys only");
  const ConfigJson json = ConfigJson::parse(text, "options");
  const std::vector<std::string_view> known = {"season", "num_samples", "seed", "revin",
                                               "strategy"};
  ModelOptions options;
  for (const std::string& key : json.keys()) {
    if (std::ranges::count(known, key) == 0) {
      fail_invalid("options has the unknown key '{}'; the nearest is '{}' (of {})", key,
                   nearest_name(key, known), join(known));
    }
    if (key != "season" && json.has(key)) options.keys.push_back(key);
  }
  if (json.has("season")) options.season = json.integer("season", 1, kBaselineContext / 2);
  if (json.has("num_samples")) options.samples = json.integer("num_samples", 1, 1000);
  if (json.has("seed")) options.seed = json.integer("seed", 0, INT64_MAX);
  if (json.has("revin")) options.revin = json.boolean("revin");
  if (json.has("strategy"))
    options.strategy =
        choose<Strategy>("strategy", json.text("strategy"), {"last", "mean", "drift"});
  return options;
}

}  // namespace

std::string_view name_of(Operation operation) {
  return kOperations.at(static_cast<size_t>(operation));
}

JobSettings::JobSettings(const JobOptions& options, const Limits& node_limits)
    : operation(choose<Operation>("operation", options.operation, kOperations)),
      rules(read_rules(options)),
      on_error(choose<OnError>("on_error", options.on_error, {"status", "fail", "fallback"})),
      limits(node_limits),
      level(options.level.value_or(operation == Operation::kDetectAnomalies ? 0.98 : 0.8)),
      context(options.context.value_or(INT64_MAX)),
      min_value(options.min_value.value_or(-HUGE_VAL)),
      max_value(options.max_value.value_or(HUGE_VAL)),
      model_options(read_model_options(options.options)),
      windows(options.windows.value_or(1)),
      stride(options.stride.value_or(rules.horizon)),
      last_n(options.last_n),
      timeout_seconds(options.timeout),
      lease_ms(options.lease_ms),
      wants_partials(options.partial_results),
      owner(options.owner),
      user(options.user) {
  check_arguments_are_used(options, operation);
  check_numbers(options);
  check_limits(options, limits);
  if (constexpr size_t kMostOwnerBytes = 256; owner.size() > kMostOwnerBytes) {
    fail_invalid("owner has {} bytes; use at most {}", owner.size(), kMostOwnerBytes);
  }
  if (rules.timeline.type != TimeType::kTimestampTz && lower_case(options.timezone) != "utc") {
    note = "timezone has no effect, since the times have no zone";
  }
  if (options.skips_foreign_options) model_options.keys.clear();
  if (options.since) since = parse_time(*options.since, rules.timeline, "since");
  if (operation == Operation::kEvaluate) {
    quantiles.assign(kDeciles.begin(), kDeciles.end());
  } else {
    quantiles = options.quantiles;
  }
  if (const int64_t bytes = windows * window_bytes(rules.horizon); bytes > kMostResultBytes) {
    fail_invalid(
        "each series' result would take {}, and the limit is {}; ask for fewer windows, steps or "
        "quantiles",
        format_bytes(bytes), format_bytes(kMostResultBytes));
  }
}

int64_t JobSettings::window_bytes(int64_t steps) const {
  // A time, an actual, and a median, mean and band.
  constexpr int64_t kFixedColumns = 6;
  constexpr int64_t kLabelBytes = 512;
  return kLabelBytes + 8 * steps * (kFixedColumns + std::ssize(quantiles));
}

std::vector<std::string> option_keys(const ModelSpec* spec) {
  if (spec == nullptr) return {"season", "strategy"};
  std::vector<std::string> keys = {"season"};
  keys.insert(keys.end(), spec->options.begin(), spec->options.end());
  return keys;
}

}  // namespace ainode
