#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ainode/base/normal_forecast.h"
#include "ainode/jobs/job_options.h"
#include "ainode/jobs/series_result.h"
#include "ainode/registry/built_in.h"
#include "ainode/series/quantiles.h"
#include "ainode/series/regular_series.h"
#include "ainode/spec/model_spec.h"

namespace ainode {

// A job's settings applied to its model: turns a history into a request, and the prediction into
// rows. Each step throws a SeriesError for a history that gets no forecast.
class ForecastPlan {
 public:
  // `spec` is null for a baseline. Throws an Error for settings that the model does not take.
  ForecastPlan(const JobSettings& settings, const CatalogueEntry& model,
               std::shared_ptr<const ModelSpec> spec);

  const JobSettings& settings() const { return settings_; }
  int64_t season_of(const RegularSeries& series) const;

  // Gives `forecast` its times and notes. Returns what to ask the model, or nothing if `forecast`
  // has its numbers already, as for a baseline or a constant.
  std::optional<Request> prepare(const RegularSeries& series, Forecast& forecast) const;
  // With its prediction.
  int64_t request_bytes(const Request& request) const;
  void finish(const Prediction& prediction, Forecast& forecast) const;
  // For a prediction of the first steps only, to which it cuts the times.
  void finish_partly(const Prediction& so_far, Forecast& forecast) const;

  // Forecasts by seasonal naive whatever is usable of `series`, which `cause` kept from the model.
  void fall_back(const RegularSeries& series, const SeriesError& cause, Forecast& forecast) const;

 private:
  void check_settings() const;
  void read_by_levels(std::vector<double> model_levels, std::string_view source);
  int64_t usable_season(const RegularSeries& series, std::span<const double> history,
                        Forecast& forecast) const;
  void add_times(const RegularSeries& series, Forecast& forecast) const;
  void add_chosen_baseline(std::span<const double> history, int64_t season,
                           Forecast& forecast) const;
  void add_baseline(std::span<const double> history, int64_t season, Forecast& forecast) const;
  void add_normal(const NormalForecast& normal, Forecast& forecast) const;
  // `at_levels` has a number for each of levels_.
  void add_step(double mean, std::span<double> at_levels, Forecast& forecast) const;

  const JobSettings& settings_;
  const CatalogueEntry& model_;
  std::shared_ptr<const ModelSpec> spec_;
  // The median, the band, then the levels asked for.
  std::vector<double> levels_;
  std::vector<double> normal_quantiles_;
  // Of a prediction.
  int64_t lines_ = 0;
  // For a model that gives quantiles, or several samples.
  std::optional<QuantileReader> reader_;
  std::string extrapolation_note_;
};

}  // namespace ainode
