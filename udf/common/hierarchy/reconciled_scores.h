#pragma once

#include <span>

#include "gen/ainode_types.h"

namespace ainode::udf {

// The row of evaluate for one series or total. `windows` are not empty, and have the deciles as
// their quantiles.
api::SeriesResult score_reconciled(std::span<const api::SeriesResult> windows);

}  // namespace ainode::udf
