#include "ainode/jobs/forecast_plan.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "ainode/base/error.h"
#include "ainode/jobs/model_input.h"
#include "ainode/series/mean_and_drift.h"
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
  if (settings.operation == Operation::kInspect) return;
  if (spec_) lines_ = spec_->lines({.samples = settings.model_options.samples});
  check_settings();
  if (spec_ && spec_->output == Output::kQuantiles) {
    read_by_levels(spec_->levels, "the model's quantiles");
  } else if (spec_ && spec_->output == Output::kSamples && lines_ > 1) {
    // A new value is as likely to fall in any of the gaps that the samples leave.
    std::vector<double> ranks(lines_);
    for (int64_t i = 0; i < lines_; ++i)
      ranks[i] = static_cast<double>(i + 1) / static_cast<double>(lines_ + 1);
    read_by_levels(ranks, cat("the reach of ", lines_, " samples"));
  }
}

void ForecastPlan::check_settings() const {
  if (!settings_.rules.covariate_names.empty() && !(spec_ && spec_->takes_covariates)) {
    fail_invalid("the model '", model_.id, "' takes no covariates; leave out ",
                 "future_covariate_cols and past_covariate_cols, or use 'chronos-2'");
  }
  const std::vector<std::string> taken = option_keys(spec_.get());
  for (const std::string& key : settings_.model_options.keys) {
    if (std::ranges::count(taken, key) > 0) continue;
    fail_invalid("options has '", key, "', but the model '", model_.id, "' takes only ",
                 join(taken));
  }
  if (settings_.operation == Operation::kDetectAnomalies && lines_ == 1) {
    fail_invalid("detect_anomalies needs an interval, and the model '", model_.id, "' gives none",
                 spec_->output == Output::kSamples ? " from one sample" : "", "; use 'chronos-2'");
  }
}

void ForecastPlan::read_by_levels(std::vector<double> model_levels, std::string_view source) {
  const auto rounded = [](double level) { return std::round(level * 1e4) / 1e4; };
  const std::string range =
      cat(rounded(model_levels.front()), " to ", rounded(model_levels.back()));
  const std::vector<double> beyond =
      reader_.emplace(std::move(model_levels), levels_).extrapolated_levels();
  if (beyond.empty()) return;
  extrapolation_note_ = cat("extrapolated beyond ", source, " (", range, "): ", join(beyond));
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
  forecast.add_note(cat("the history that is read has less than ",
                        span < season ? "a season" : "two seasons", " of ", season,
                        " steps, so the forecast has no season"));
  return 1;
}

void ForecastPlan::add_times(const RegularSeries& series, Forecast& forecast) const {
  if (series.horizon < 1) {
    throw SeriesError(SeriesStatus::kNoData, "no step lies between the series' end, ",
                      series.format_slot(series.last_slot), ", and until; give a later until, ",
                      "or an earlier as_of");
  }
  if (series.horizon > settings_.limits.max_horizon) {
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
  if (spec_ && std::ssize(history) < spec_->least_context) {
    throw SeriesError(SeriesStatus::kTooShort, "the model '", model_.id, "' needs ",
                      spec_->least_context, " steps of history, and has ", history.size());
  }
  if (const int64_t last = series.last_value_slot();
      last < series.last_slot && series.fill != Fill::kZero) {
    forecast.add_note(cat("the last value is at ", series.format_slot(last)));
  }
  if (!spec_) {
    add_chosen_baseline(history, model_.id == kSeasonalNaive ? season_of(series) : 1, forecast);
    return std::nullopt;
  }
  // A model has no scale to go by, and would invent a spread.
  if (is_constant(history)) {
    add_baseline(history, 1, forecast);
    return std::nullopt;
  }
  forecast.add_note(extrapolation_note_);
  const int64_t season = spec_->is_fitted ? usable_season(series, history, forecast) : 1;
  Request request = make_request(series, std::move(history), settings_.rules, forecast);
  request.shape.season = season;
  request.shape.samples = settings_.model_options.samples;
  request.seed = settings_.model_options.seed;
  request.revin = settings_.model_options.revin;
  return request;
}

int64_t ForecastPlan::request_bytes(const Request& request) const {
  const Work work = spec_->work(request.shape);
  return work.input_bytes + work.output_bytes;
}

void ForecastPlan::finish(const Prediction& prediction, Forecast& forecast) const {
  const int64_t steps = std::ssize(forecast.times);
  if (std::ssize(prediction) != lines_ * steps) {
    throw SeriesError(SeriesStatus::kFailed, "the worker's answer has the wrong size");
  }
  if (!std::ranges::all_of(prediction, [](double x) { return std::isfinite(x); }))
    throw not_finite();
  if (!reader_) {
    const auto second_line = prediction.begin() + steps;
    NormalForecast normal{{prediction.begin(), second_line}, {second_line, prediction.end()}};
    // A point forecast has no deviations.
    normal.deviations.resize(steps, NAN);
    add_normal(normal, forecast);
    return;
  }
  std::vector<double> own(lines_);
  std::vector<double> wanted(levels_.size());
  for (int64_t step = 0; step < steps; ++step) {
    double average = 0;
    for (int64_t line = 0; line < lines_; ++line) {
      own[line] = prediction[line * steps + step];
      average += (own[line] - average) / static_cast<double>(line + 1);
    }
    const double mean = reader_->read(own, wanted);
    add_step(spec_->output == Output::kSamples ? average : mean, wanted, forecast);
  }
}

void ForecastPlan::finish_partly(const Prediction& so_far, Forecast& forecast) const {
  forecast.times.resize(std::min(forecast.times.size(), so_far.size() / lines_));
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
                  .model = built_in_model(is_seasonal ? kSeasonalNaive : kNaive).label(),
                  .cutoff = forecast.cutoff};
  add_times(series, result);
  add_baseline(history, is_seasonal ? season_of(series) : 1, result);
  forecast = std::move(result);
}

void ForecastPlan::add_chosen_baseline(std::span<const double> history, int64_t season,
                                       Forecast& forecast) const {
  const int64_t steps = std::ssize(forecast.times);
  switch (settings_.model_options.strategy) {
    case Strategy::kLast:
      add_baseline(history, season, forecast);
      break;
    case Strategy::kMean:
      add_normal(seasonal_mean(history, season, steps), forecast);
      break;
    case Strategy::kDrift:
      add_normal(drift(history, steps), forecast);
      break;
  }
}

void ForecastPlan::add_baseline(std::span<const double> history, int64_t season,
                                Forecast& forecast) const {
  if (std::ssize(history) < season) {
    forecast.add_note(cat("the history has less than a season of ", season,
                          " steps, so its last value is repeated"));
  }
  add_normal(seasonal_naive(history, season, std::ssize(forecast.times)), forecast);
}

void ForecastPlan::add_normal(const NormalForecast& normal, Forecast& forecast) const {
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
