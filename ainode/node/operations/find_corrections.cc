#include "ainode/node/operations/find_corrections.h"

#include <algorithm>

#include "ainode/forecasting/calendar/closed_times.h"
#include "ainode/forecasting/series/day_effects.h"
#include "ainode/forecasting/series/long_run.h"
#include "ainode/forecasting/series/outliers.h"

namespace ainode {
namespace {

void leave_out_outliers(const RegularSeries& series, std::span<double> history, int64_t season,
                        std::vector<std::string>& notes) {
  const std::vector<int64_t> places = find_outliers(history, season);
  if (places.empty()) return;
  for (const int64_t place : places) history[place] = NAN;
  const int64_t last_slot = series.last_slot + 1 - std::ssize(history) + places.back();
  notes.push_back(formatted("the fit leaves out {}, the last at {}",
                            counted(std::ssize(places), "outlier"), series.format_slot(last_slot)));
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

Corrections find_corrections(const RegularSeries& series, std::span<const double> history,
                             int64_t context, const JobSettings& settings) {
  const std::optional<double>& min_value = settings.options.min_value;
  Corrections corrections{
      .bounds = {min_value.value_or(-HUGE_VAL), settings.options.max_value.value_or(HUGE_VAL)}};
  if (settings.rules.is_raw) return corrections;
  // An estimate in a gap is no evidence.
  std::vector<double> observed;
  if (series.fill == Fill::kLinear || series.fill == Fill::kPrevious) {
    observed = series.observed(context);
    history = observed;
  }
  if (history.empty()) return corrections;
  const Support support =
      find_support(history, settings.rules.sums_events() || settings.rules.is_counter);
  Bounds& bounds = corrections.bounds;
  // A negative min_value says that the series can go where it has not been yet.
  corrections.never_falls = support.never_falls && min_value.value_or(0) >= 0;
  if (corrections.never_falls && support.last_value > bounds.lowest) {
    bounds.lowest = std::min(support.last_value, bounds.highest);
    corrections.floor_note = "the history never falls, so the forecast does not either";
  } else if (support.stops_at_zero && !min_value) {
    bounds.lowest = std::min(0.0, bounds.highest);
    corrections.floor_note = "the history has no negative value, so nothing goes below 0";
  }
  corrections.is_floor_in_history =
      bounds.lowest == 0 && support.stops_at_zero && (support.is_often_zero || !min_value);
  corrections.mean_guard.emplace(history);
  return corrections;
}

void correct_for_days(const RegularSeries& series, const SeriesRules& rules,
                      std::span<double> history, Corrections& corrections,
                      std::vector<std::string>& notes) {
  if (corrections.never_falls) return;
  std::vector<std::string> names;
  for (const DayEffect& effect : take_day_effects(series, rules.holidays.get(), history)) {
    names.push_back(effect.day.describe());
    for (const auto& [step, scale, size] : effect.steps)
      corrections.day_shifts.push_back({step, scale, size, effect.deviation});
  }
  if (names.empty()) return;
  // The model's means are now those of ordinary days.
  corrections.mean_guard.emplace(history);
  notes.push_back(formatted("these days stand out each month, and are forecast by their dates: {}",
                            join(names)));
}

void correct_for_closed_buckets(const RegularSeries& series, Corrections& corrections,
                                std::vector<std::string>& notes) {
  constexpr size_t kMostBuckets = 8192;
  const Grid& grid = series.grid();
  const Frequency& step = grid.frequency();
  if (!grid.has_dates() || step.unit != Frequency::Unit::kTicks || kDayUs % step.count != 0 ||
      series.value_slots.size() < 2)
    return;
  const std::span<const int64_t> slots =
      series.value_slots.last(std::min(series.value_slots.size(), kMostBuckets));
  std::vector<int64_t> times;
  for (const int64_t slot : slots) {
    if (const int64_t time = grid.wall_time_of(slot); times.empty() || time > times.back())
      times.push_back(time);
  }
  const std::optional<OpeningHours> hours =
      times.size() < 2 ? std::nullopt : find_opening_hours(times, Zone(), step.count, 0).hours;
  if (!hours) return;
  for (int64_t ahead = 0; ahead < series.horizon; ++ahead) {
    const int64_t time = grid.wall_time_of(series.last_slot + 1 + ahead);
    if (time - hours->start_of(hours->number_at(time)) >= step.count)
      corrections.day_shifts.push_back({ahead, 0});
  }
  notes.push_back(
      formatted("there are rows only on {}, so other times are forecast as 0", hours->format()));
}

void correct_request(const RegularSeries& series, const ModelSpec& spec, int64_t season,
                     Request& request, Corrections& corrections, std::vector<std::string>& notes) {
  const std::span<double> history = std::span(request.context).first(request.shape.context_length);
  // A running total keeps every leap, and its floor is the last value.
  if (spec.is_fitted && !corrections.never_falls)
    leave_out_outliers(series, history, season, notes);
  if (!is_long(request.shape, spec)) return;
  const int64_t horizon = request.shape.horizon;
  const std::optional<Trend> trend =
      has_trending_covariate(request, season) ? std::nullopt : find_steady_trend(history, season);
  if (trend) {
    trend->remove_from(history);
    notes.push_back(formatted("the horizon is long, so the history's steady trend is carried on{}",
                              trend->shift
                                  ? ", without its jump at " +
                                        series.format_slot(series.last_slot + 1 - trend->shift->age)
                                  : ""));
  }
  const double wander = horizon > spec.steps_per_pass ? wander_per_step(history, season) : 0;
  for (int64_t step = 1; (trend || wander > 0) && step <= horizon; ++step) {
    const auto ahead = static_cast<double>(step);
    corrections.far_steps.push_back({trend ? trend->slope * ahead : 0,
                                     trend ? trend->deviation_after(ahead) : 0,
                                     wander * std::sqrt(ahead)});
  }
}

}  // namespace ainode
