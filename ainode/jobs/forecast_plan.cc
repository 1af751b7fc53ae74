#include "ainode/jobs/forecast_plan.h"

#include <algorithm>
#include <cmath>

#include "ainode/base/error.h"
#include "ainode/spec/categories.h"

namespace ainode {
namespace {

// The median, the band, then the levels asked for.
constexpr size_t kFixedLevels = 3;
std::vector<double> wanted_levels(const JobOptions& options) {
  std::vector<double> levels = {0.5, (1 - options.level) / 2, (1 + options.level) / 2};
  levels.insert(levels.end(), options.quantiles.begin(), options.quantiles.end());
  return levels;
}

// "3-5, 9": the steps, counted from 1, at which `future` is missing.
std::string missing_steps(std::span<const double> future) {
  constexpr size_t kMostShown = 8;
  std::vector<std::string> runs;
  for (size_t step = 0; step < future.size(); ++step) {
    if (!std::isnan(future[step])) continue;
    if (runs.size() == kMostShown) return join(runs) + " and more";
    const size_t first = step;
    while (step + 1 < future.size() && std::isnan(future[step + 1])) ++step;
    runs.push_back(first == step ? cat(first + 1) : cat(first + 1, "-", step + 1));
  }
  return join(runs);
}

// A number for each row.
std::vector<double> as_numbers(const Covariate& covariate, const RegularSeries& series) {
  if (!covariate.is_categorical()) return covariate.numbers;
  std::vector<double> numbers = encode_categories(
      covariate.codes, covariate.categories,
      std::span(series.rows.values).first(series.history_rows), series.history_rows);
  // In the past NULL is a category; in the future it is a step not covered.
  for (size_t row = series.history_rows; row < numbers.size(); ++row) {
    if (covariate.codes[row] < 0) numbers[row] = NAN;
  }
  return numbers;
}

bool all_finite(std::span<const double> numbers) {
  return std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); });
}

}  // namespace

ForecastPlan::ForecastPlan(const JobOptions& options, LocalModel model)
    : model_(std::move(model)),
      rules_(options.series_rules()),
      horizon_(options.horizon.value_or(0)),
      context_(std::min(options.context.value_or(INT64_MAX), model_.spec->context_limit)),
      lowest_(options.min_value.value_or(-HUGE_VAL)),
      highest_(options.max_value.value_or(HUGE_VAL)),
      extra_quantiles_(options.quantiles.size()),
      reader_(model_.spec->levels, wanted_levels(options)) {
  const ModelSpec& spec = *model_.spec;
  spec.check_options(options.options);
  if (!rules_.covariate_names.empty() && !spec.takes_covariates) {
    fail_invalid("the model '", model_.id, "' takes no covariates; leave out ",
                 "future_covariate_cols and past_covariate_cols, or use 'chronos-2'");
  }
  if (const std::vector<double> beyond = reader_.extrapolated_levels(); !beyond.empty()) {
    notes_.push_back(cat("extrapolated beyond the model's quantiles (", spec.levels.front(), " to ",
                         spec.levels.back(), "): ", join(beyond)));
  }
}

int64_t ForecastPlan::result_bytes() const {
  // Each step has a time and a mean as well.
  return horizon_ * static_cast<int64_t>((2 + kFixedLevels + extra_quantiles_) * sizeof(double));
}

Request ForecastPlan::prepare(const Series& series, SeriesResult& result) const {
  const RegularSeries regular = regularize(series, rules_);
  result.freq = format_frequency(regular.grid.frequency(), rules_.time_type);
  for (int64_t step = 1; step <= horizon_; ++step) {
    const std::optional<int64_t> time = regular.grid.time_of(regular.last_slot() + step);
    if (!time) {
      throw SeriesError(SeriesStatus::kTooLarge, "step ", step,
                        " lies beyond the range of times; use a shorter horizon");
    }
    result.times.push_back(*time);
  }

  const int64_t length = std::min(regular.last_slot() + 1, context_);
  Request request{.shape = {.rows = 1 + std::ssize(rules_.covariate_names),
                            .context_length = length,
                            .horizon = horizon_}};
  regular.append_window(regular.rows.values, regular.last_slot() + 1 - length, length,
                        request.context);
  const auto observed =
      std::ranges::count_if(request.context, [](double x) { return !std::isnan(x); });
  if (observed < kFewestValues) {
    throw SeriesError(SeriesStatus::kTooShort, "a forecast needs ", kFewestValues,
                      " values, and the last ", length, " steps of ", result.freq, " have ",
                      observed);
  }

  std::vector<std::string> notes = notes_;
  if (!rules_.covariate_names.empty()) request.future.assign(horizon_, NAN);
  for (size_t i = 0; i < rules_.covariate_names.size(); ++i)
    add_covariate(regular, i, request, notes);
  result.message = join(notes, "; ");
  return request;
}

void ForecastPlan::add_covariate(const RegularSeries& series, size_t index, Request& request,
                                 std::vector<std::string>& notes) const {
  const std::vector<double> numbers = as_numbers(series.rows.covariates[index], series);
  const int64_t length = request.shape.context_length;
  series.append_window(numbers, series.last_slot() + 1 - length, length, request.context);
  // A past covariate has no entries after the history, so its future is all missing.
  series.append_window(numbers, series.last_slot() + 1, horizon_, request.future);
  if (index >= rules_.known_covariates) return;
  if (const std::string steps = missing_steps(std::span(request.future).last(horizon_));
      !steps.empty()) {
    notes.push_back(
        cat("covariate '", rules_.covariate_names[index], "' is missing at steps ", steps));
  }
}

void ForecastPlan::finish(const Prediction& prediction, SeriesResult& result) const {
  std::vector<double> quantiles(model_.spec->levels.size());
  std::vector<double> wanted(kFixedLevels + extra_quantiles_);
  if (prediction.size() != quantiles.size() * horizon_) {
    throw SeriesError(SeriesStatus::kFailed, "the worker's answer has the wrong size");
  }
  const auto require_finite = [](std::span<const double> numbers) {
    if (all_finite(numbers)) return;
    throw SeriesError(SeriesStatus::kFailed, "the forecast is not finite; scale the values down");
  };
  require_finite(prediction);

  for (int64_t step = 0; step < horizon_; ++step) {
    for (size_t level = 0; level < quantiles.size(); ++level) {
      quantiles[level] = prediction[level * horizon_ + step];
    }
    result.mean.push_back(std::clamp(reader_.read(quantiles, wanted), lowest_, highest_));
    for (double& value : wanted) value = std::clamp(value, lowest_, highest_);
    require_finite(wanted);
    result.forecast.push_back(wanted[0]);
    result.lower.push_back(wanted[1]);
    result.upper.push_back(wanted[2]);
    result.quantiles.insert(result.quantiles.end(), wanted.begin() + kFixedLevels, wanted.end());
  }
  require_finite(result.mean);
}

}  // namespace ainode
