#include "ainode/node/operations/settings.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "ainode/common/base/error.h"
#include "ainode/common/base/model_name.h"
#include "ainode/common/base/packed.h"
#include "ainode/common/model_info/config_json.h"
#include "ainode/forecasting/anomalies/blocks.h"
#include "ainode/forecasting/baselines/seasonal_naive.h"
#include "ainode/forecasting/calendar/stride.h"
#include "ainode/forecasting/calendar/time_text.h"
#include "ainode/forecasting/scoring/scores.h"
#include "ainode/node/registry/built_in.h"

namespace ainode {
namespace {

using interface::Argument;
using interface::argument_named;
using interface::Count;
using interface::Function;
using enum interface::Topic;

constexpr size_t kMostQuantiles = 199;

// `words` have bars between them, and are in the order of the enum's values.
template <typename Enum>
Enum choose(std::string_view name, std::string_view text, std::string_view words) {
  const std::vector<std::string_view> all = split(words, '|');
  const auto found = std::ranges::find(all, lower_case(trim(text)));
  if (found != all.end()) return static_cast<Enum>(found - all.begin());
  fail_invalid("{} must be one of '{}', but it is '{}'", name, join(all, "', '"), text);
}

template <typename Enum>
Enum choose(std::string_view name, const interface::Word& given) {
  const Argument& argument = argument_named(name);
  return choose<Enum>(name, given ? *given : argument.default_text, argument.placeholder);
}

void check_range(std::string_view name, Count value, int64_t lowest, int64_t highest = INT64_MAX) {
  if (!value || (*value >= lowest && *value <= highest)) return;
  fail_invalid("{} must be at {} {}, but it is {}", name, *value < lowest ? "least" : "most",
               *value < lowest ? lowest : highest, *value);
}

void check_probability(std::string_view name, double value) {
  if (value > 0 && value < 1) return;
  fail_invalid("{} must be strictly between 0 and 1, such as 0.9, but it is {:.12g}", name, value);
}

// An argument that a function would ignore is refused, since the user counts on its effect.
void require_taken(const Function& function, std::string_view name) {
  const Argument& argument = argument_named(name);
  if (function.takes(argument)) return;
  if (!function.has(argument.topics & kModel))
    fail_invalid("{} takes no {}; it makes no forecast", function.name, name);
  std::vector<std::string_view> others;
  for (const Function& other : interface::functions()) {
    if (other.reads_a_table() && other.takes(argument)) others.push_back(other.name);
  }
  const std::string_view last = others.back();
  others.pop_back();
  fail_invalid(
      "{} takes no {}; {}", function.name, name,
      others.empty() ? formatted("{} does", last) : formatted("{} and {} do", join(others), last));
}

// The checks that follow from an argument's row in the table.
template <typename Type>
void check_argument(const Function& function, std::string_view name, const Type& given) {
  if (given == Type()) return;
  require_taken(function, name);
  if constexpr (std::is_same_v<Type, Count>) {
    check_range(name, given,
                name == "context" ? kFewestValues : argument_named(name).least_count());
  } else if constexpr (std::is_same_v<Type, interface::Number>) {
    if (const double number = given.value_or(0); !std::isfinite(number))
      fail_invalid("{} must be finite, but it is {}", name, number);
  }
}

void check_arguments(const JobOptions& options, const Function& function) {
#define AINODE_CHECK(name, field, ...) check_argument(function, #name, options.field);
  AINODE_NODE_ARGUMENTS(AINODE_CHECK)
#undef AINODE_CHECK
  if (options.partial_results == true && function.name != "forecast")
    fail_invalid("{} takes no partial_results; forecast does", function.name);
  if (options.stride_duration) require_taken(function, "stride");
  if (options.stride && options.stride_duration)
    fail_invalid("give stride or stride_duration, not both");
  if (options.horizon && options.until_time) fail_invalid("give horizon or until, not both");
  if (function.has(kHorizon) && !options.horizon && !options.until_time) {
    fail_invalid("horizon is required: the number of steps to forecast{}",
                 function.has(kUntil) ? " (or until, the last time wanted)" : "");
  }
  if (options.reconcile && options.grouping_sets.empty())
    fail_invalid("reconcile needs grouping_sets, which names the totals");
  if (function.has(kEffects) && options.future_covariate_cols.empty() && !options.holidays) {
    fail_invalid(
        "explain needs future_covariate_cols or holidays, since it gives the effects of what is "
        "known in advance");
  }
  if (function.has(kPoints) && options.last_n.has_value() == options.since.has_value()) {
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
  check("gap", options.gap, "max_horizon", limits.max_horizon);
  if (options.gap)
    check("gap plus horizon", *options.gap + options.horizon.value_or(0), "max_horizon",
          limits.max_horizon);
  check("windows", options.windows, "max_windows", limits.max_windows);
  if (options.level) check("last_n", options.last_n, "max_windows", limits.max_windows);
  check("the number of covariates",
        std::ssize(options.future_covariate_cols) + std::ssize(options.past_covariate_cols),
        "max_covariates", limits.max_covariates);
}

void check_numbers(const JobOptions& options) {
  check_range("stride", options.stride, 1, kMostSlots);
  check_range("lease_ms", options.lease_ms, 100, 3'600'000);
  if (options.level) check_probability("level", *options.level);
  for (const double quantile : options.quantiles) check_probability("each of quantiles", quantile);
  if (options.quantiles.size() > kMostQuantiles) {
    fail_invalid("quantiles may have {} levels, but it has {}", kMostQuantiles,
                 options.quantiles.size());
  }
  if (options.min_value && options.max_value && *options.min_value > *options.max_value) {
    fail_invalid("min_value ({:.12g}) is above max_value ({:.12g})", *options.min_value,
                 *options.max_value);
  }
  if (options.timeout && *options.timeout <= 0) {
    fail_invalid("timeout must be a positive number of seconds, but it is {:.12g}",
                 *options.timeout);
  }
}

Zone read_zone(const JobOptions& options) {
  const std::string changes = options.zone_changes.value_or("");
  const std::string offsets = options.zone_offsets.value_or("");
  if (changes.empty() && offsets.empty()) return Zone::named(options.timezone.value_or("UTC"));
  return Zone::listed(
      {unpack<int64_t>(changes, "zone_changes"), unpack<int64_t>(offsets, "zone_offsets")});
}

SeriesRules read_rules(const JobOptions& options) {
  SeriesRules rules{.timeline = {parse_time_type(options.time_type.value_or("timestamp"))},
                    .duplicates = choose<Duplicates>("duplicates", options.duplicates),
                    .fill = choose<Fill>("fill", options.fill),
                    .is_counter = options.counter.value_or(false),
                    .is_raw = options.raw.value_or(false),
                    .horizon = options.horizon.value_or(1),
                    .covariate_names = options.future_covariate_cols,
                    .known_covariates = options.future_covariate_cols.size()};
  rules.covariate_names.insert(rules.covariate_names.end(), options.past_covariate_cols.begin(),
                               options.past_covariate_cols.end());
  const Zone zone = read_zone(options);
  if (rules.timeline.type == TimeType::kTimestampTz) rules.timeline.zone = zone;
  if (rules.timeline.type == TimeType::kTimestamp && !zone.changes().empty())
    rules.timeline.wall_zone = zone;
  if (options.holidays) rules.holidays = std::make_shared<const Holidays>(*options.holidays);
  if (options.freq) rules.frequency = parse_frequency(*options.freq, rules.timeline.type);
  if (options.as_of) {
    rules.as_of = parse_last_moment(*options.as_of, rules.timeline, "as_of");
    rules.as_of_stamp = parse_time(*options.as_of, rules.timeline, "as_of");
  }
  if (options.until_time) {
    rules.until = parse_last_moment(*options.until_time, rules.timeline, "until");
  }
  rules.shares_end = !options.grouping_sets.empty() && options.latest_times.has_value();
  if (rules.sums_events() || rules.shares_end) {
    rules.input_end = find_input_end(
        unpack<int64_t>(options.latest_times.value_or(""), "latest_times"), rules.timeline);
  }
  if (options.align) {
    rules.align = choose<Align>("align", options.align);
  } else if (rules.adds_up()) {
    rules.align = Align::kFloor;
  }
  if (rules.fill == Fill::kZero && !rules.frequency) {
    fail_invalid("fill 'zero' needs freq, such as '1 day', since a sparse series hides its step");
  }
  if (rules.is_counter && rules.duplicates == Duplicates::kCount)
    fail_invalid("counter cannot go with duplicates 'count'; use 'sum' to add up its increases");
  // A counter goes on counting while nobody reads it.
  rules.has_implied_zeros = !options.fill && rules.sums_events() && !rules.is_counter;
  if (rules.has_implied_zeros) rules.fill = Fill::kZero;
  rules.may_end = rules.shares_end && !options.fill && !rules.has_implied_zeros;
  if (rules.until && rules.as_of && *rules.until <= *rules.as_of) {
    fail_invalid("until must be later than as_of");
  }
  return rules;
}

Criteria read_criteria(const JobOptions& options) {
  if (options.level && (options.sensitivity || options.direction || options.min_deviation)) {
    fail_invalid(
        "level asks for a plain test against the prediction interval, which takes no sensitivity, "
        "direction or min_deviation; leave out level");
  }
  Criteria criteria{.direction = choose<Direction>("direction", options.direction)};
  criteria.sensitivity = options.sensitivity.value_or(criteria.sensitivity);
  criteria.min_deviation = options.min_deviation.value_or(criteria.min_deviation);
  if (criteria.sensitivity < 0 || criteria.sensitivity > 1)
    fail_invalid("sensitivity must be from 0 to 1, but it is {:.12g}", criteria.sensitivity);
  if (criteria.min_deviation < 0) {
    fail_invalid("min_deviation must be at least 0, but it is {:.12g}; direction chooses a side",
                 criteria.min_deviation);
  }
  return criteria;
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
  options.revin = json.boolean_or("revin", options.revin);
  if (json.has("strategy"))
    options.strategy = choose<Strategy>("strategy", json.text("strategy"), "last|mean|drift");
  return options;
}

}  // namespace

JobSettings::JobSettings(JobOptions given, const Limits& node_limits)
    : options(std::move(given)),
      function(interface::function_named(lower_case(trim(options.operation.value_or("forecast"))))),
      limits(node_limits),
      rules(read_rules(options)),
      on_error(choose<OnError>("on_error", options.on_error)),
      model_options(read_model_options(options.options.value_or(""))) {
  if (!function.reads_a_table()) fail_invalid("{} is no operation; use forecast", function.name);
  if (options.options && trim(*options.options).empty()) options.options.reset();
  check_arguments(options, function);
  check_numbers(options);
  check_limits(options, limits);
  criteria = read_criteria(options);
  if (options.reconcile) reconciliation = choose<Reconciliation>("reconcile", options.reconcile);
  rules.horizon += gap();
  if (options.stride_duration) stride = parse_stride(*options.stride_duration);
  if (scans_for_anomalies()) {
    // Even one point takes some thirty forecasts, so they have to be cheap.
    constexpr int64_t kScanContext = 512;
    options.context = options.context.value_or(kScanContext);
    rules.horizon = kBlockSteps;
    if (!options.duplicates) rules.duplicates = Duplicates::kAvg;
  }
  if (on_error == OnError::kFallback && !runs_a_model())
    fail_invalid("{} takes no on_error 'fallback'; it makes no forecast", function.name);
  if (constexpr size_t kMostOwnerBytes = 256;
      options.owner && options.owner->size() > kMostOwnerBytes) {
    fail_invalid("owner has {} bytes; use at most {}", options.owner->size(), kMostOwnerBytes);
  }
  if (rules.timeline.type != TimeType::kTimestampTz &&
      lower_case(options.timezone.value_or("utc")) != "utc") {
    note = rules.timeline.wall_zone
               ? "the times have no zone, so they are read as the wall clock of timezone"
               : "timezone has no effect, since the times have no zone";
  }
  if (options.skips_foreign_options) model_options.keys.clear();
  if (options.since) since = parse_time(*options.since, rules.timeline, "since");
  if (scans_for_anomalies() && since && rules.as_of && *since > *rules.as_of)
    fail_invalid("since must not be later than as_of");
  const int64_t bytes = window_count() * window_bytes(rules.horizon);
  if (bytes > kMostResultBytes) {
    fail_invalid(
        "each series' result would take {}, and the limit is {}; ask for fewer windows, steps or "
        "quantiles",
        format_bytes(bytes), format_bytes(kMostResultBytes));
  }
}

std::vector<std::string> JobSettings::model_names(const std::string& default_model) const {
  constexpr size_t kMostModels = 16;
  if (!runs_a_model()) return {};
  const std::string list = options.model.value_or(default_model);
  std::vector<std::string> names;
  for (const std::string_view item : split(list, ',')) {
    const std::string_view name = trim(item);
    if (name.empty() && list.find(',') != std::string::npos)
      fail_invalid("model has an empty id; write several as in 'chronos-2,ets'");
    if (std::ranges::count(names, model_id(name), model_id) > 0)
      fail_invalid("model names '{}' twice; give each model once", shorten(model_id(name), 80));
    if (names.size() == kMostModels) fail_invalid("model may list at most {} models", kMostModels);
    names.emplace_back(name);
  }
  return names;
}

std::vector<std::string> JobSettings::explained_covariates() const {
  std::vector<std::string> names = options.future_covariate_cols;
  if (options.holidays) names.emplace_back("holidays");
  return names;
}

int64_t JobSettings::most_steps(int64_t group_size) const {
  // Memory is reserved for this many before the series is read, so a large group gets fewer each.
  constexpr int64_t kMostGroupSteps = 200'000;
  if (!rules.until) return rules.horizon;
  if (group_size <= 1) return limits.max_horizon;
  const int64_t steps_in_a_frame =
      (kMostResultBytes / group_size - window_bytes(0)) / (window_bytes(1) - window_bytes(0));
  return std::clamp<int64_t>(std::min(divide_up(kMostGroupSteps, group_size), steps_in_a_frame), 1,
                             limits.max_horizon);
}

int64_t JobSettings::window_bytes(int64_t steps) const {
  // A time, an actual, and a median, mean and band.
  constexpr int64_t kFixedColumns = 6;
  constexpr int64_t kLabelBytes = 512;
  // A function that scores windows asks for the deciles, in place of the user's quantiles.
  const int64_t quantiles = is_scored() ? std::ssize(kDeciles) : std::ssize(options.quantiles);
  // A Basis has two more columns, and a few errors.
  const int64_t basis_bytes = has_totals() ? kLabelBytes + 8 * steps * 2 : 0;
  return kLabelBytes + 8 * steps * (kFixedColumns + quantiles) + basis_bytes;
}

std::vector<std::string> option_keys(std::string_view id, const ModelSpec* spec) {
  std::vector<std::string> keys = {"season"};
  if (spec != nullptr) keys.insert(keys.end(), spec->options.begin(), spec->options.end());
  if (id == kNaive || id == kSeasonalNaive) keys.emplace_back("strategy");
  return keys;
}

}  // namespace ainode
