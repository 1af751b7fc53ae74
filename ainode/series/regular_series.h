#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ainode/series/grid.h"
#include "ainode/series/series.h"

namespace ainode {

// A series with fewer is too_short.
inline constexpr int64_t kFewestValues = 3;

struct SeriesRules {
  TimeType time_type = TimeType::kTimestamp;
  std::optional<Frequency> frequency;
  // The first `known_covariates` of them are known in advance.
  std::vector<std::string> covariate_names;
  size_t known_covariates = 0;
};

// A series in time order with one row to a slot. Absent slots take no room, so a sparse series
// costs only its rows.
struct RegularSeries {
  Grid grid;
  // The history, which ends at the last value; then future rows, if a covariate is known in
  // advance.
  Series rows;
  std::vector<int64_t> slots;
  size_t history_rows = 0;

  int64_t last_slot() const { return slots[history_rows - 1]; }

  // Appends `count` slots from `first_slot` on to `out`, with NaN where there is no row. `column`
  // has a number for each row.
  void append_window(std::span<const double> column, int64_t first_slot, int64_t count,
                     std::vector<double>& out) const;
};

// Sorts the rows, merges those that repeat each other, and finds their grid. Throws a SeriesError
// for a series that cannot be forecast.
RegularSeries regularize(const Series& series, const SeriesRules& rules);

}  // namespace ainode
