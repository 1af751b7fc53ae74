#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ainode/forecasting/series/regular_series.h"

namespace ainode {

// What a covariate would be over the horizon if nothing special were planned. Its effect is
// measured against this.
struct CovariateBaseline {
  // Of a numeric covariate, for each step. Empty if its history has no value.
  std::vector<double> numbers;
  // Of a categorical one: the latest row of the history that has that category.
  std::optional<size_t> row;
  // Completes "its baseline is".
  std::string description = "unknown";
};

// Whether a numeric covariate's history is mostly NULL, and otherwise one value other than 0. That
// is how a spreadsheet or a LEFT JOIN marks an event, so NULL then means 0.
bool is_blank_flag(const RegularSeries& series, size_t covariate);

// It comes from the history alone: "no event" where the covariate has such a value, and otherwise
// its usual value of late. docs/planning.md has the rules.
CovariateBaseline find_baseline(const RegularSeries& series, size_t covariate, int64_t season);

}  // namespace ainode
