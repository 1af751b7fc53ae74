#include "ainode/node/jobs/corrections.h"

#include <algorithm>

#include "ainode/forecasting/series/outliers.h"

namespace ainode {
namespace {

void leave_out_outliers(const RegularSeries& series, std::span<double> history, int64_t season,
                        Forecast& forecast) {
  const std::vector<int64_t> places = find_outliers(history, season);
  if (places.empty()) return;
  for (const int64_t place : places) history[place] = NAN;
  const int64_t last_slot = series.last_slot + 1 - std::ssize(history) + places.back();
  forecast.add_note(formatted("the fit leaves out {}, the last at {}",
                              counted(std::ssize(places), "outlier"),
                              series.format_slot(last_slot)));
}

// Models begin to flatten a straight line at about a fifth of the history's length, and wherever
// they have to go on from their own output.
bool is_long(const RequestShape& shape, const ModelSpec& spec) {
  return shape.horizon > spec.steps_per_pass || 5 * shape.horizon >= shape.context_length;
}

// Then the model has the cause of the trend, and knows better whether it goes on.
bool has_trending_covariate(const Request& request, int64_t season) {
  const RequestShape& shape = request.shape;
  for (int64_t row = 1; row < shape.rows; ++row) {
    const auto past =
        std::span(request.context).subspan(row * shape.context_length, shape.context_length);
    const auto future = std::span(request.future).subspan(row * shape.horizon, shape.horizon);
    if (std::ranges::any_of(future, is_present) && find_steady_trend(past, season)) return true;
  }
  return false;
}

}  // namespace

Corrections find_corrections(const RegularSeries& series, int64_t context,
                             const JobSettings& settings) {
  Corrections corrections{.bounds = {settings.min_value, settings.max_value}};
  if (settings.rules.is_raw) return corrections;
  const std::vector<double> history = series.observed(context);
  if (history.empty()) return corrections;
  const Support support = find_support(history, settings.rules.sums_events());
  Bounds& bounds = corrections.bounds;
  const bool has_min_value = std::isfinite(settings.min_value);
  // A negative min_value says that the series can go where it has not been yet.
  corrections.never_falls = support.never_falls && (!has_min_value || settings.min_value >= 0);
  if (corrections.never_falls && support.last_value > bounds.lowest) {
    bounds.lowest = std::min(support.last_value, bounds.highest);
    corrections.floor_note = "the history never falls, so the forecast does not either";
  } else if (support.stops_at_zero && !has_min_value) {
    bounds.lowest = std::min(0.0, bounds.highest);
    corrections.floor_note = "the history has no negative value, so nothing goes below 0";
  }
  corrections.is_floor_in_history =
      bounds.lowest == 0 && support.stops_at_zero && (support.is_often_zero || !has_min_value);
  corrections.mean_guard.emplace(history);
  return corrections;
}

void correct_request(const RegularSeries& series, const ModelSpec& spec, int64_t season,
                     Request& request, Corrections& corrections, Forecast& forecast) {
  const std::span<double> history = std::span(request.context).first(request.shape.context_length);
  // A running total keeps every leap, and its floor is the last value.
  if (spec.is_fitted && !corrections.never_falls)
    leave_out_outliers(series, history, season, forecast);
  if (!is_long(request.shape, spec)) return;
  if (!has_trending_covariate(request, season))
    corrections.trend = find_steady_trend(history, season);
  if (corrections.trend) {
    corrections.trend->remove_from(history);
    const std::optional<Jump>& shift = corrections.trend->shift;
    forecast.add_note(formatted(
        "the horizon is long, so the history's steady trend is carried on{}",
        shift ? ", without its jump at " + series.format_slot(series.last_slot + 1 - shift->age)
              : ""));
  }
  if (request.shape.horizon > spec.steps_per_pass) {
    corrections.wander_per_step = wander_per_step(history, season);
  }
}

}  // namespace ainode
