#pragma once

#include <optional>
#include <span>

#include "ainode/forecasting/distributions/bounds.h"
#include "ainode/forecasting/distributions/mean_guard.h"
#include "ainode/forecasting/series/long_run.h"
#include "ainode/forecasting/series/regular_series.h"
#include "ainode/node/jobs/job_options.h"
#include "ainode/node/jobs/series_result.h"

namespace ainode {

// What is learnt from one history to set a model's numbers right. It is kept from the request until
// the prediction comes. Under `raw` it has only the bounds that were given.
struct Corrections {
  Bounds bounds;
  // The message for when `bounds.lowest` changes a number. Empty if the user gave that bound.
  std::string_view floor_note;
  bool never_falls = false;
  // Whether the floor is one that the history has kept to, so that a mean which was fitted to that
  // history allows for it already.
  bool is_floor_in_history = false;
  std::optional<MeanGuard> mean_guard;

  // The rest is for long horizons. The trend has been taken out of what the model reads.
  std::optional<Trend> trend;
  double wander_per_step = 0;
};

// The bounds and the guard of the mean, from the last `context` steps of `series`.
Corrections find_corrections(const RegularSeries& series, int64_t context,
                             const JobSettings& settings);

// Changes what the model is to read, as far as `spec` needs it: a fitted model is spared outliers,
// and for a long horizon a steady trend is moved to `corrections`. Notes both in `forecast`.
void correct_request(const RegularSeries& series, const ModelSpec& spec, int64_t season,
                     Request& request, Corrections& corrections, Forecast& forecast);

}  // namespace ainode
