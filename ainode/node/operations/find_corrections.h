#pragma once

#include <span>
#include <string>
#include <vector>

#include "ainode/common/model_info/model_spec.h"
#include "ainode/forecasting/distributions/corrections.h"
#include "ainode/forecasting/series/regular_series.h"
#include "ainode/node/operations/settings.h"

namespace ainode {

// The bounds and the guard of the mean, from the last `context` steps of `series`. `history` is
// those steps as the model reads them.
Corrections find_corrections(const RegularSeries& series, std::span<const double> history,
                             int64_t context, const JobSettings& settings);

// Changes what the model is to read, as far as `spec` needs it: a fitted model is spared outliers,
// and for a long horizon a steady trend is moved to `corrections`. Adds both to `notes`.
void correct_request(const RegularSeries& series, const ModelSpec& spec, int64_t season,
                     Request& request, Corrections& corrections, std::vector<std::string>& notes);

// Takes the days of the month that stand out from `history`, which is the last steps of `series`,
// and has `corrections` add them to the forecast.
void correct_for_days(const RegularSeries& series, const SeriesRules& rules,
                      std::span<double> history, Corrections& corrections,
                      std::vector<std::string>& notes);

// For summed events, whose empty buckets are zeros: has `corrections` make the forecast 0 at the
// times of the week that never have a row.
void correct_for_closed_buckets(const RegularSeries& series, Corrections& corrections,
                                std::vector<std::string>& notes);

}  // namespace ainode
