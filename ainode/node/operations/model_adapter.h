#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ainode/forecasting/distributions/output_reader.h"
#include "ainode/forecasting/intermittent/demand_rate.h"
#include "ainode/node/operations/operation.h"

namespace ainode {

// One model's forecast of one window, from its preparation to its end.
struct Attempt {
  bool needs_a_worker() const { return weight > 0 && !forecast && !error; }
  // Has the model forecast the negative of the history. The model's levels must be symmetric.
  void mirror();

  // In the average of the call's models. A model with none is not asked.
  double weight = 1;
  // Whether the model may read it together with the rest of its group.
  bool may_join = true;
  bool is_mirrored = false;
  // Under `auto`, it replaces the other models if its band is far narrower.
  bool may_take_over = false;
  // Until a worker is asked.
  Request request;
  // How many steps the model forecasts, which the corrections turn into the window's.
  int64_t model_steps = 0;
  Corrections corrections;
  std::vector<std::string> notes;
  // One of these is set in the end.
  std::optional<Forecast> forecast;
  std::optional<SeriesError> error;
};

// How many steps make a season of `series`.
int64_t season_of(const RegularSeries& series, const JobSettings& settings);
// How many of its last steps the naive forecasts read, unless `context` is given.
int64_t naive_context(const RegularSeries& series, int64_t season);

// A call's settings applied to one model: turns a history into a request, and the prediction into a
// Forecast. A model with no spec needs no request, and neither does a constant history.
class ModelAdapter {
 public:
  // `settings` outlive it. `levels` begin with the median.
  ModelAdapter(const JobSettings& settings, ChosenModel model, const std::vector<double>& levels);

  const ChosenModel& model() const { return model_; }
  // A model that reads covariates attends across the rows of a request, so it can forecast several
  // series jointly too.
  bool reads_several_rows() const { return model_.spec && model_.spec->takes_covariates; }
  bool gives_counts() const { return intermittent_ != nullptr; }
  // Of the prediction, for each target and step.
  int64_t lines() const { return lines_; }

  // How many of the last steps it reads.
  int64_t context_of(const RegularSeries& series) const;

  // `window` is sound, and no more than its last `most_steps` are read. Notes in `result` what is
  // odd about its covariates.
  Attempt prepare(const RegularSeries& window, WindowResult& result,
                  int64_t most_steps = INT64_MAX) const;
  // `prediction` is of one target, and is used as working space.
  void finish(std::span<double> prediction, Attempt& attempt) const;

  // By seasonal naive, from whatever is usable of `window`, whatever this model is. `label` is set
  // to that of the baseline.
  Attempt fall_back(const RegularSeries& window, std::string& label) const;

 private:
  // Throws a SeriesError if too little is left.
  std::vector<double> usable_history(const RegularSeries& series, int64_t context) const;
  int64_t usable_season(const RegularSeries& series, std::span<const double> history,
                        Attempt& attempt) const;
  void add_baseline(std::span<const double> history, int64_t season, Strategy strategy,
                    int64_t steps, Attempt& attempt) const;
  void add_counts(const RegularSeries& series, std::span<const double> history,
                  Attempt& attempt) const;

  const JobSettings& settings_;
  ChosenModel model_;
  // Null unless the model is one for intermittent demand.
  const intermittent::Method* intermittent_;
  int64_t lines_ = 0;
  OutputReader reader_;
  // Of the levels that the user sees.
  std::string extrapolation_note_;
};

}  // namespace ainode
