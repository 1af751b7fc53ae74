#pragma once

#include "ainode/common/model_info/request.h"
#include "ainode/forecasting/series/regular_series.h"
#include "ainode/node/operations/result.h"
#include "ainode/node/operations/settings.h"

namespace ainode {

// Adds the call's holidays to a request of `series`, as a covariate that is known in advance. For
// steps of a day or less it is the holiday's name, and for longer ones the number of holidays in
// the step. Adds nothing if the context has no value on a holiday to learn from.
void add_holiday_covariate(const RegularSeries& series, const JobSettings& settings,
                           Request& request, WindowResult& result);

}  // namespace ainode
