#include "ainode/jobs/job_options.h"

#include <cmath>

#include "ainode/base/error.h"

namespace ainode {
namespace {

constexpr size_t kMostQuantiles = 199;

void check_probability(std::string_view name, double value) {
  if (value > 0 && value < 1) return;
  fail_invalid(name, " must be strictly between 0 and 1, such as 0.9, but it is ", value);
}

void check_finite(std::string_view name, std::optional<double> value) {
  if (value && !std::isfinite(*value)) fail_invalid(name, " must be finite, but it is ", *value);
}

}  // namespace

void JobOptions::check(const Limits& limits) const {
  if (!horizon) fail_invalid("horizon is required: the number of steps to forecast");
  if (*horizon < 1) fail_invalid("horizon must be at least 1, but it is ", *horizon);
  if (*horizon > limits.max_horizon) {
    fail_invalid("horizon is ", *horizon, ", above the node's limit of ", limits.max_horizon,
                 "; lower it, or raise max_horizon under [limits]", kInTheConfig);
  }
  check_probability("level", level);
  for (const double quantile : quantiles) check_probability("each of quantiles", quantile);
  if (quantiles.size() > kMostQuantiles) {
    fail_invalid("quantiles may have ", kMostQuantiles, " levels, but it has ", quantiles.size());
  }
  if (context && *context < kFewestValues) {
    fail_invalid("context must be at least ", kFewestValues, ", but it is ", *context);
  }
  check_finite("min_value", min_value);
  check_finite("max_value", max_value);
  if (min_value && max_value && *min_value > *max_value) {
    fail_invalid("min_value (", *min_value, ") is above max_value (", *max_value, ")");
  }
  if (on_error != "status" && on_error != "fail") {
    fail_invalid("on_error must be 'status' or 'fail', but it is '", on_error, "'");
  }
  check_finite("timeout", timeout);
  if (timeout && *timeout <= 0) {
    fail_invalid("timeout must be a positive number of seconds, but it is ", *timeout);
  }
  if (lease_ms < 100 || lease_ms > 3'600'000) {
    fail_invalid("lease_ms must be from 100 to 3600000, but it is ", lease_ms);
  }
  series_rules();
}

SeriesRules JobOptions::series_rules() const {
  SeriesRules rules{.time_type = parse_time_type(time_type),
                    .covariate_names = future_covariate_cols,
                    .known_covariates = future_covariate_cols.size()};
  if (freq) rules.frequency = parse_frequency(*freq, rules.time_type);
  rules.covariate_names.insert(rules.covariate_names.end(), past_covariate_cols.begin(),
                               past_covariate_cols.end());
  return rules;
}

}  // namespace ainode
