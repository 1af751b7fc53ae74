#pragma once

#include <optional>

#include "ainode/forecasting/series/rules.h"
#include "ainode/forecasting/series/series.h"

namespace ainode {

// The rows that have a usable time, in an order that does not depend on the one they came in.
struct SortedSeries {
  Series rows;
  // Set if a value was left out for want of a time.
  std::optional<SeriesError> fault;
};

// Throws a SeriesError for columns that do not match each other or the rules.
SortedSeries sort_rows(const Series& series, const SeriesRules& rules);

}  // namespace ainode
