#include "ainode/node/jobs/forecast_plan.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "ainode/common/base/error.h"
#include "ainode/common/base/memory_budget.h"
#include "ainode/forecasting/baselines/mean_and_drift.h"
#include "ainode/forecasting/baselines/seasonal_naive.h"
#include "ainode/node/jobs/input_notes.h"
#include "ainode/node/jobs/model_input.h"

namespace ainode {
namespace {

bool is_constant(std::span<const double> history) {
  return std::ranges::all_of(
      history, [&](double value) { return value == history.front() || !is_present(value); });
}

// A few equal values do not show that the next one will be equal too. The doubt is a share of the
// value that falls quickly with their number: a fifth at 3, a fiftieth at 10, and none from 30 on.
double doubt_in_constant(double value, int64_t count) {
  constexpr int64_t kEnoughValues = 30;
  if (count >= kEnoughValues) return 0;
  return (value == 0 ? 1 : std::abs(value)) / static_cast<double>(count * count) * 2;
}

NormalForecast baseline(std::span<const double> history, int64_t season, Strategy strategy,
                        int64_t steps) {
  if (strategy == Strategy::kMean) return seasonal_mean(history, season, steps);
  return strategy == Strategy::kDrift ? drift(history, steps)
                                      : seasonal_naive(history, season, steps);
}

}  // namespace

ForecastPlan::ForecastPlan(const JobSettings& settings, const CatalogueEntry& model,
                           std::shared_ptr<const ModelSpec> spec)
    : settings_(settings), model_(model), spec_(std::move(spec)), writer_(settings, spec_.get()) {
  if (settings.operation != Operation::kInspect) check_settings();
  if (!spec_) return;
  const Work work = spec_->work({.rows = 1 + std::ssize(settings.rules.covariate_names),
                                 .context_length = std::min(settings.context, spec_->context_limit),
                                 .horizon = settings.most_steps(),
                                 .samples = settings.model_options.samples});
  // A worker takes no more, so one that is larger is soon refused.
  most_request_bytes_ = std::min(work.input_bytes + work.output_bytes, 8 * kMiB);
}

std::optional<SeriesMemory> ForecastPlan::memory_for(int64_t rows_bytes) const {
  const int64_t most_bytes = MemoryBudget::most_bytes(settings_.limits.max_queued_bytes);
  if (rows_bytes > most_bytes) return std::nullopt;
  int64_t windows = settings_.windows;
  if (settings_.operation == Operation::kDetectAnomalies) {
    // With `since`, a point is judged for each row, or where gaps are zeros, for each of any number
    // of steps.
    const int64_t points = settings_.rules.fill == Fill::kZero
                               ? most_bytes / 4 / settings_.window_bytes(1)
                               : rows_bytes / 16;
    windows = std::min(settings_.last_n.value_or(points), settings_.limits.max_windows);
  }
  const int64_t result_bytes = windows * settings_.window_bytes(settings_.most_steps());
  // Windows are cut from a second copy, which is on its grid.
  const bool is_cut =
      settings_.operation != Operation::kForecast && settings_.operation != Operation::kInspect;
  const SeriesMemory needed{kKiB + (is_cut ? 2 : 1) * rows_bytes + result_bytes,
                            rows_bytes / 2 * 3 + most_request_bytes_};
  // A result is copied on its way out.
  if (std::max(needed.held_bytes + needed.scratch_bytes, 2 * result_bytes) > most_bytes)
    return std::nullopt;
  return needed;
}

void ForecastPlan::check_settings() const {
  if (!settings_.rules.covariate_names.empty() && !(spec_ && spec_->takes_covariates)) {
    fail_invalid(
        "the model '{}' takes no covariates; leave out future_covariate_cols and "
        "past_covariate_cols, or use 'chronos-2'",
        model_.id);
  }
  const std::vector<std::string> taken = option_keys(spec_.get());
  for (const std::string& key : settings_.model_options.keys) {
    if (std::ranges::count(taken, key) > 0) continue;
    fail_invalid("options has '{}', but the model '{}' takes only {}", key, model_.id, join(taken));
  }
  if (settings_.operation == Operation::kDetectAnomalies && writer_.lines() == 1) {
    fail_invalid(
        "detect_anomalies needs an interval, and the model '{}' gives none{}; use 'chronos-2'",
        model_.id, spec_->output == Output::kSamples ? " from one sample" : "");
  }
}

int64_t ForecastPlan::season_of(const RegularSeries& series) const {
  return settings_.model_options.season.value_or(
      default_season(series.grid.frequency(), series.grid.time_type()));
}

int64_t ForecastPlan::usable_season(const RegularSeries& series, std::span<const double> history,
                                    Forecast& forecast) const {
  const int64_t season = season_of(series);
  const int64_t span = std::ranges::find_if(std::views::reverse(history), is_present).base() -
                       std::ranges::find_if(history, is_present);
  if (span >= 2 * season) return season;
  forecast.add_note(formatted(
      "the history that is read has less than {} of {} steps, so the forecast has no season",
      span < season ? "a season" : "two seasons", season));
  return 1;
}

void ForecastPlan::add_times(const RegularSeries& series, Forecast& forecast) const {
  if (series.horizon < 1) {
    throw SeriesError(SeriesStatus::kNoData,
                      "no step lies between the series' end, {}, and until; give a later until, or "
                      "an earlier as_of",
                      series.format_slot(series.last_slot));
  }
  if (series.horizon > settings_.limits.max_horizon) {
    throw SeriesError(SeriesStatus::kTooLarge,
                      "until is {} steps of {} ahead, and max_horizon is {}; give an earlier until",
                      series.horizon, forecast.freq, settings_.limits.max_horizon);
  }
  forecast.times.resize(series.horizon);
  for (int64_t step = 1; step <= series.horizon; ++step) {
    const std::optional<int64_t> time = series.grid.time_of(series.last_slot + step);
    if (!time) {
      throw SeriesError(SeriesStatus::kTooLarge,
                        "step {} lies beyond the range of times; use a shorter horizon", step);
    }
    forecast.times[step - 1] = *time;
  }
}

std::vector<double> ForecastPlan::usable_history(const RegularSeries& series,
                                                 int64_t context) const {
  std::vector<double> history = series.history(context);
  if (const auto count = std::ranges::count_if(history, is_present); count < kFewestValues) {
    throw SeriesError(SeriesStatus::kTooShort,
                      "a forecast needs {} values, and the last {} steps of {} have {}",
                      kFewestValues, context, series.format_step(), count);
  }
  if (spec_ && std::ssize(history) < spec_->least_context) {
    throw SeriesError(SeriesStatus::kTooShort,
                      "the model '{}' needs {} steps of history, and has {}", model_.id,
                      spec_->least_context, history.size());
  }
  return history;
}

std::optional<Request> ForecastPlan::prepare(const RegularSeries& series, Corrections& corrections,
                                             Forecast& forecast) const {
  if (!series.is_irregular) forecast.freq = series.format_step();
  series.require_sound();
  add_times(series, forecast);
  const int64_t context =
      std::min(settings_.context, spec_ ? spec_->context_limit : kBaselineContext);
  std::vector<double> history = usable_history(series, context);
  forecast.add_note(settings_.note);
  note_rows(series, settings_.rules, forecast);
  corrections = find_corrections(series, context, settings_);
  if (!spec_) {
    add_baseline(history, model_.id == kSeasonalNaive ? season_of(series) : 1,
                 settings_.model_options.strategy, corrections, forecast);
    return std::nullopt;
  }
  const bool is_raw = settings_.rules.is_raw;
  // A model has no scale to go by, and would invent a spread.
  if (!is_raw && is_constant(history)) {
    add_baseline(history, 1, Strategy::kLast, corrections, forecast);
    return std::nullopt;
  }
  forecast.add_note(writer_.extrapolation_note());
  const int64_t season = spec_->is_fitted ? usable_season(series, history, forecast) : 1;
  Request request = make_request(series, std::move(history), settings_.rules, forecast);
  request.shape.season = season;
  request.shape.samples = settings_.model_options.samples;
  request.seed = settings_.model_options.seed;
  request.revin = settings_.model_options.revin;
  if (!is_raw) correct_request(series, *spec_, season_of(series), request, corrections, forecast);
  return request;
}

int64_t ForecastPlan::request_bytes(const Request& request) const {
  const Work work = spec_->work(request.shape);
  return work.input_bytes + work.output_bytes;
}

void ForecastPlan::finish(const Prediction& prediction, const Corrections& corrections,
                          Forecast& forecast) const {
  writer_.write(prediction, corrections, forecast);
}

void ForecastPlan::finish_partly(const Prediction& so_far, const Corrections& corrections,
                                 Forecast& forecast) const {
  forecast.times.resize(std::min(forecast.times.size(), so_far.size() / writer_.lines()));
  finish(so_far, corrections, forecast);
}

void ForecastPlan::fall_back(const RegularSeries& series, const SeriesError& cause,
                             Forecast& forecast) const {
  const int64_t context = std::min(settings_.context, kBaselineContext);
  const std::vector<double> history = series.history(context);
  if (history.empty()) throw SeriesError(cause);
  const bool is_seasonal = season_of(series) > 1 && std::ssize(history) >= season_of(series);
  Forecast result{.status = SeriesStatus::kFallback,
                  .message = formatted("{}: {}", name_of(cause.status()), cause.what()),
                  .freq = series.format_step(),
                  .model = built_in_model(is_seasonal ? kSeasonalNaive : kNaive).label(),
                  .cutoff = forecast.cutoff};
  add_times(series, result);
  add_baseline(history, is_seasonal ? season_of(series) : 1, Strategy::kLast,
               find_corrections(series, context, settings_), result);
  forecast = std::move(result);
}

void ForecastPlan::add_baseline(std::span<const double> history, int64_t season, Strategy strategy,
                                const Corrections& corrections, Forecast& forecast) const {
  if (strategy == Strategy::kLast && std::ssize(history) < season) {
    forecast.add_note(formatted(
        "the history has less than a season of {} steps, so its last value is repeated", season));
  }
  NormalForecast normal = baseline(history, season, strategy, std::ssize(forecast.times));
  const int64_t count = std::ranges::count_if(history, is_present);
  if (const double doubt = doubt_in_constant(history.front(), count);
      !settings_.rules.is_raw && count > 1 && doubt > 0 && is_constant(history)) {
    std::ranges::fill(normal.deviations, doubt);
    forecast.add_note(
        formatted("the history is only {} equal values, so the band is a guess", count));
  }
  writer_.write(normal, corrections, forecast);
}

}  // namespace ainode
