#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ainode/forecasting/distributions/corrections.h"
#include "ainode/forecasting/distributions/forecast.h"
#include "ainode/forecasting/distributions/mirrored_quantiles.h"
#include "ainode/forecasting/distributions/normal_forecast.h"
#include "ainode/forecasting/distributions/quantiles.h"

namespace ainode {

// Turns one model's output into a corrected Forecast at the wanted levels, of which the first is
// the median. An output is [line][step]; the lines are quantiles, samples, centres and then
// deviations, or one point forecast.
class OutputReader {
 public:
  // For centres and deviations, or points.
  explicit OutputReader(std::vector<double> levels);
  static OutputReader of_quantiles(std::vector<double> levels,
                                   const std::vector<double>& own_levels);
  static OutputReader of_samples(std::vector<double> levels, int64_t samples);

  const std::vector<double>& levels() const { return levels_; }
  // Names the levels that lie beyond the model's own. Empty if there are none.
  const std::string& extrapolation_note() const { return extrapolation_note_; }

  // These add to `notes` what the corrections changed, and give nothing for numbers that are not
  // finite. The first uses `output` as its working space.
  std::optional<Forecast> read(std::span<double> output, size_t steps,
                               const Corrections& corrections,
                               std::vector<std::string>& notes) const;
  std::optional<Forecast> read(const NormalForecast& normal, const Corrections& corrections,
                               std::vector<std::string>& notes) const;
  // For a forecast that is at the wanted levels already.
  std::optional<Forecast> read(Forecast forecast, const Corrections& corrections,
                               std::vector<std::string>& notes) const;

 private:
  void use_own_levels(const std::vector<double>& own_levels, std::span<const double> outcome_levels,
                      std::string_view source);
  bool may_move_means(std::span<const double> lines, const Corrections& corrections) const;
  // Returns whether the level's wandering has made the distribution notably wider.
  bool move_far_steps(std::span<double> lines, size_t steps, std::span<const FarStep> far) const;

  std::vector<double> levels_;
  // The standard normal distribution's quantiles at levels_, and at the model's own.
  std::vector<double> normal_at_levels_;
  std::vector<double> normal_at_own_levels_;
  bool has_samples_ = false;
  // For a model whose quantiles lie on one side of the median. The readers then read both sides.
  std::optional<MirroredQuantiles> mirrored_;
  // For quantiles, or several samples. The second reads equally likely outcomes.
  std::optional<QuantileReader> reader_;
  std::optional<QuantileReader> outcome_reader_;
  std::string extrapolation_note_;
};

}  // namespace ainode
