#pragma once

#include <vector>

#include "gen/ainode_types.h"
#include "udf/common/time_type.h"

namespace ainode::udf {

// Appends a series' result as a database reads it: each window is a result of its own, and times
// are in the time column's units. One whose times that type cannot hold becomes too_large, or
// throws if `options` says to fail.
void add_for_host(api::SeriesResult result, const TimeType& type, std::string_view time_col,
                  const api::JobOptions& options, std::vector<api::SeriesResult>& results);

}  // namespace ainode::udf
