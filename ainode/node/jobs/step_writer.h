#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ainode/forecasting/distributions/normal_forecast.h"
#include "ainode/forecasting/distributions/quantiles.h"
#include "ainode/node/jobs/corrections.h"

namespace ainode {

// Turns a distribution for each step into a forecast's median, mean, band and quantiles, and
// applies the corrections. Throws a SeriesError for numbers that are not finite.
class StepWriter {
 public:
  // `spec` is null for a baseline.
  StepWriter(const JobSettings& settings, const ModelSpec* spec);

  // Of a prediction.
  int64_t lines() const { return lines_; }
  // Names the levels that lie beyond the model's own. Empty if there are none.
  const std::string& extrapolation_note() const { return extrapolation_note_; }

  // Both give `forecast` a step for each of its times.
  void write(const Prediction& prediction, const Corrections& corrections,
             Forecast& forecast) const;
  void write(const NormalForecast& normal, const Corrections& corrections,
             Forecast& forecast) const;

 private:
  void read_by_levels(const std::vector<double>& model_levels, std::string_view source);
  void write_by_levels(const Prediction& prediction, const Corrections& corrections,
                       Forecast& forecast) const;

  const bool is_raw_;
  const bool has_samples_;
  int64_t lines_ = 0;
  // The median, the band, then the levels asked for.
  std::vector<double> levels_;
  // The standard normal distribution's quantiles at levels_, and at the model's own.
  std::vector<double> normal_at_levels_;
  std::vector<double> normal_at_model_levels_;
  // For a model that gives quantiles, or several samples. The second reads equally likely outcomes.
  std::optional<QuantileReader> reader_;
  std::optional<QuantileReader> outcome_reader_;
  std::string extrapolation_note_;
};

}  // namespace ainode
