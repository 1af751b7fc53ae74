#include "ainode/jobs/forecast_plan.h"

#include <algorithm>
#include <cmath>

#include "ainode/base/error.h"
#include "ainode/jobs/model_input.h"
#include "ainode/series/seasonal_naive.h"

namespace ainode {
namespace {

constexpr size_t kFixedLevels = 3;

SeriesError not_finite() {
  return SeriesError(SeriesStatus::kFailed, "the forecast is not finite; scale the values down");
}

bool is_constant(std::span<const double> history) {
  return std::ranges::all_of(
      history, [&](double value) { return value == history.front() || !is_present(value); });
}

}  // namespace

ForecastPlan::ForecastPlan(const JobSettings& settings, const CatalogueEntry& model,
                           std::shared_ptr<const ModelSpec> spec)
    : settings_(settings),
      model_(model),
      spec_(std::move(spec)),
      levels_{0.5, (1 - settings.level) / 2, (1 + settings.level) / 2} {
  levels_.insert(levels_.end(), settings.quantiles.begin(), settings.quantiles.end());
  std::ranges::transform(levels_, std::back_inserter(normal_quantiles_), normal_quantile);
  if (!settings.rules.covariate_names.empty() && !(spec_ && spec_->takes_covariates) &&
      settings.operation != Operation::kInspect) {
    fail_invalid("the model '", model.id, "' takes no covariates; leave out ",
                 "future_covariate_cols and past_covariate_cols, or use 'chronos-2'");
  }
  if (!spec_) return;
  const std::vector<double> beyond = reader_.emplace(spec_->levels, levels_).extrapolated_levels();
  if (beyond.empty()) return;
  extrapolation_note_ = cat("extrapolated beyond the model's quantiles (", spec_->levels.front(),
                            " to ", spec_->levels.back(), "): ", join(beyond));
}

int64_t ForecastPlan::season_of(const RegularSeries& series) const {
  return settings_.season.value_or(
      default_season(series.grid.frequency(), series.grid.time_type()));
}

void ForecastPlan::add_times(const RegularSeries& series, Forecast& forecast) const {
  if (series.horizon < 1) {
    throw SeriesError(SeriesStatus::kNoData, "no step lies between the series' end, ",
                      series.format_slot(series.last_slot), ", and until; give a later until, ",
                      "or an earlier as_of");
  }
  if (series.horizon > settings_.limits.max_horizon ||
      settings_.window_bytes(series.horizon) > kMostResultBytes) {
    throw SeriesError(SeriesStatus::kTooLarge, "until is ", series.horizon, " steps of ",
                      forecast.freq, " ahead, and max_horizon is ", settings_.limits.max_horizon,
                      "; give an earlier until");
  }
  forecast.times.resize(series.horizon);
  for (int64_t step = 1; step <= series.horizon; ++step) {
    const std::optional<int64_t> time = series.grid.time_of(series.last_slot + step);
    if (!time) {
      throw SeriesError(SeriesStatus::kTooLarge, "step ", step,
                        " lies beyond the range of times; use a shorter horizon");
    }
    forecast.times[step - 1] = *time;
  }
}

std::optional<Request> ForecastPlan::prepare(const RegularSeries& series,
                                             Forecast& forecast) const {
  if (!series.is_irregular) forecast.freq = series.format_step();
  series.require_sound();
  add_times(series, forecast);
  const int64_t context =
      std::min(settings_.context, spec_ ? spec_->context_limit : kBaselineContext);
  std::vector<double> history = series.history(context);
  if (const auto count = std::ranges::count_if(history, is_present); count < kFewestValues) {
    throw SeriesError(SeriesStatus::kTooShort, "a forecast needs ", kFewestValues,
                      " values, and the last ", context, " steps of ", forecast.freq, " have ",
                      count);
  }
  if (const int64_t last = series.last_value_slot();
      last < series.last_slot && series.fill != Fill::kZero) {
    forecast.add_note(cat("the last value is at ", series.format_slot(last)));
  }
  if (!spec_) {
    add_baseline(history, model_.id == kSeasonalNaive ? season_of(series) : 1, forecast);
    return std::nullopt;
  }
  // A model has no scale to go by, and would invent a spread.
  if (is_constant(history)) {
    add_baseline(history, 1, forecast);
    return std::nullopt;
  }
  forecast.add_note(extrapolation_note_);
  return make_request(series, std::move(history), settings_.rules, forecast);
}

int64_t ForecastPlan::request_bytes(const Request& request) const {
  const Work work = spec_->work(request.shape);
  return work.input_bytes + work.output_bytes;
}

void ForecastPlan::finish(const Prediction& prediction, Forecast& forecast) const {
  AINODE_ASSERT(reader_.has_value());
  const size_t steps = forecast.times.size();
  std::vector<double> own(spec_->levels.size());
  std::vector<double> wanted(levels_.size());
  if (prediction.size() != own.size() * steps) {
    throw SeriesError(SeriesStatus::kFailed, "the worker's answer has the wrong size");
  }
  if (!std::ranges::all_of(prediction, [](double x) { return std::isfinite(x); }))
    throw not_finite();
  for (size_t step = 0; step < steps; ++step) {
    for (size_t level = 0; level < own.size(); ++level)
      own[level] = prediction[level * steps + step];
    const double mean = reader_->read(own, wanted);
    add_step(mean, wanted, forecast);
  }
}

void ForecastPlan::finish_partly(const Prediction& so_far, Forecast& forecast) const {
  forecast.times.resize(std::min(forecast.times.size(), so_far.size() / spec_->levels.size()));
  finish(so_far, forecast);
}

void ForecastPlan::fall_back(const RegularSeries& series, const SeriesError& cause,
                             Forecast& forecast) const {
  const std::vector<double> history = series.history(std::min(settings_.context, kBaselineContext));
  if (history.empty()) throw SeriesError(cause);
  const bool is_seasonal = season_of(series) > 1 && std::ssize(history) >= season_of(series);
  Forecast result{.status = SeriesStatus::kFallback,
                  .message = cat(name_of(cause.status()), ": ", cause.what()),
                  .freq = series.format_step(),
                  .model = find_model(is_seasonal ? kSeasonalNaive : kNaive).label(),
                  .cutoff = forecast.cutoff};
  add_times(series, result);
  add_baseline(history, is_seasonal ? season_of(series) : 1, result);
  forecast = std::move(result);
}

void ForecastPlan::add_baseline(std::span<const double> history, int64_t season,
                                Forecast& forecast) const {
  if (std::ssize(history) < season) {
    forecast.add_note(cat("the history has less than a season of ", season,
                          " steps, so its last value is repeated"));
  }
  const NormalForecast normal = seasonal_naive(history, season, std::ssize(forecast.times));
  std::vector<double> wanted(levels_.size());
  for (size_t step = 0; step < normal.centres.size(); ++step) {
    for (size_t i = 0; i < wanted.size(); ++i) {
      const double distance = normal_quantiles_[i];
      wanted[i] = normal.centres[step] + (distance == 0 ? 0 : distance * normal.deviations[step]);
    }
    add_step(normal.centres[step], wanted, forecast);
  }
}

void ForecastPlan::add_step(double mean, std::span<double> at_levels, Forecast& forecast) const {
  // NaN passes, as the bound of a forecast that has no distribution.
  const auto clip = [&](double value) {
    value = std::clamp(value, settings_.min_value, settings_.max_value);
    if (std::isinf(value)) throw not_finite();
    return value;
  };
  std::ranges::transform(at_levels, at_levels.begin(), clip);
  if (!is_present(mean) || !is_present(at_levels[0])) throw not_finite();
  forecast.mean.push_back(clip(mean));
  forecast.forecast.push_back(at_levels[0]);
  forecast.lower.push_back(at_levels[1]);
  forecast.upper.push_back(at_levels[2]);
  forecast.quantiles.insert(forecast.quantiles.end(), at_levels.begin() + kFixedLevels,
                            at_levels.end());
}

}  // namespace ainode
