#pragma once

#include <optional>
#include <vector>

#include "ainode/common/model_info/model_spec.h"
#include "ainode/forecasting/series/regular_series.h"
#include "ainode/node/jobs/job_options.h"
#include "ainode/node/jobs/series_result.h"
#include "ainode/node/jobs/step_writer.h"
#include "ainode/node/registry/built_in.h"

namespace ainode {

// Upper bounds on the node's memory that one series takes, known before it is read.
struct SeriesMemory {
  // Its rows, and later its result.
  int64_t held_bytes = kKiB;
  // While one of its windows is put on a grid and sent to the model.
  int64_t scratch_bytes = 0;
};

// A job's settings applied to its model: turns a history into a request, and the prediction into
// rows. Each step throws a SeriesError for a history that gets no forecast.
class ForecastPlan {
 public:
  // `spec` is null for a baseline. Throws an Error for settings that the model does not take.
  ForecastPlan(const JobSettings& settings, const CatalogueEntry& model,
               std::shared_ptr<const ModelSpec> spec);

  const JobSettings& settings() const { return settings_; }
  // For a series whose rows take that many bytes. Nothing if it could never fit max_queued_memory.
  std::optional<SeriesMemory> memory_for(int64_t rows_bytes) const;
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
  // Of a request with the longest context and horizon that the job may have.
  int64_t most_request_bytes_ = 0;
};

}  // namespace ainode
