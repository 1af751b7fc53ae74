#pragma once

#include <cstdint>
#include <optional>

#include "ainode/forecasting/series/regular_series.h"
#include "ainode/forecasting/series/sorted_series.h"

namespace ainode {

// As Summary in thrift/ainode.thrift.
struct Summary {
  std::optional<int64_t> first_time;
  std::optional<int64_t> last_time;
  int64_t points = 0;
  std::optional<int64_t> gaps;
  int64_t duplicates = 0;
};

// In slots, from the first row to the last value.
Summary summarize(const RegularSeries& series);
// In raw times, for a series that has no grid and so no gaps.
Summary summarize(const SortedSeries& series, std::optional<int64_t> as_of);

}  // namespace ainode
