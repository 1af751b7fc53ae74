#pragma once

#include <optional>

#include "ainode/common/base/gaps.h"
#include "ainode/forecasting/series/counter.h"
#include "ainode/forecasting/series/rules.h"
#include "ainode/forecasting/series/series.h"

namespace ainode {

// The rows that have a usable time, in an order that does not depend on the one they came in.
struct SortedSeries {
  Series rows;
  // Set if a value was left out for want of a time.
  std::optional<SeriesError> fault;
  // For each row, whether any of the series' targets has a value. Empty if it has only this one.
  std::vector<bool> has_any_target;
  // Empty unless the series is a counter. The rows' values are then its increases.
  CounterReadings counter;

  bool has_value(size_t row) const {
    return has_any_target.empty() ? is_present(rows.values[row]) : has_any_target[row];
  }
};

// Sorts a series whose `values` are one target. Throws a SeriesError for columns that do not match
// each other or the rules.
SortedSeries sort_rows(Series series, const SeriesRules& rules,
                       std::vector<bool> has_any_target = {});

}  // namespace ainode
