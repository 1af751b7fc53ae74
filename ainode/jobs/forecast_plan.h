#pragma once

#include <optional>
#include <vector>

#include "ainode/jobs/job_options.h"
#include "ainode/jobs/series_result.h"
#include "ainode/jobs/step_writer.h"
#include "ainode/registry/built_in.h"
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
  // has its numbers already, as for a baseline or a constant. `corrections` are for `finish`.
  std::optional<Request> prepare(const RegularSeries& series, Corrections& corrections,
                                 Forecast& forecast) const;
  // With its prediction.
  int64_t request_bytes(const Request& request) const;
  void finish(const Prediction& prediction, const Corrections& corrections,
              Forecast& forecast) const;
  // For a prediction of the first steps only, to which it cuts the times.
  void finish_partly(const Prediction& so_far, const Corrections& corrections,
                     Forecast& forecast) const;

  // Forecasts by seasonal naive whatever is usable of `series`, which `cause` kept from the model.
  void fall_back(const RegularSeries& series, const SeriesError& cause, Forecast& forecast) const;

 private:
  void check_settings() const;
  int64_t usable_season(const RegularSeries& series, std::span<const double> history,
                        Forecast& forecast) const;
  void add_times(const RegularSeries& series, Forecast& forecast) const;
  std::vector<double> usable_history(const RegularSeries& series, int64_t context) const;
  void add_baseline(std::span<const double> history, int64_t season, Strategy strategy,
                    const Corrections& corrections, Forecast& forecast) const;

  const JobSettings& settings_;
  const CatalogueEntry& model_;
  std::shared_ptr<const ModelSpec> spec_;
  StepWriter writer_;
};

}  // namespace ainode
