#pragma once

#include "ainode/jobs/series_result.h"
#include "ainode/series/regular_series.h"
#include "ainode/spec/request.h"

namespace ainode {

// What a model reads of `series`: `history`, which is its last steps, and the covariates of those
// and of the horizon. Notes in `forecast` what is odd about a covariate that is known in advance.
Request make_request(const RegularSeries& series, std::vector<double> history,
                     const SeriesRules& rules, Forecast& forecast);

}  // namespace ainode
