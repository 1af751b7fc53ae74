#pragma once

#include "ainode/common/model_info/request.h"
#include "ainode/forecasting/series/regular_series.h"
#include "ainode/node/jobs/series_result.h"

namespace ainode {

// What a model reads of `series`: `history`, which is its last steps, and the covariates of those
// and of the horizon. Notes in `forecast` what is odd about a covariate that is known in advance.
Request make_request(const RegularSeries& series, std::vector<double> history,
                     const SeriesRules& rules, Forecast& forecast);

}  // namespace ainode
