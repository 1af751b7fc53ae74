#pragma once

#include <vector>

#include "ainode/forecasting/classical/classical.h"

// Ways to take the season out of values that span two of them.
namespace ainode::classical {

enum class Seasonality : uint8_t { kNone, kAdditive, kMultiplicative };

// What each point of the season adds to a centred moving average, or multiplies it by.
class SeasonalIndexes {
 public:
  // `values` begin with a value and may have gaps. For kMultiplicative they are positive. For
  // kNone all indexes are 0.
  SeasonalIndexes(Values values, int64_t season, Seasonality kind);

  const std::vector<double>& all() const { return indexes_; }
  double at(size_t step) const { return indexes_[step % indexes_.size()]; }
  std::vector<double> removed_from(Values values) const;

 private:
  Seasonality kind_;
  std::vector<double> indexes_;
};

// Each gap gets its point of the season, on a line between its neighbours.
std::vector<double> filled_seasonally(Values values, int64_t season);

// STL (Cleveland and others, 1990), whose season may drift. `values` have no gaps.
struct Decomposition {
  Decomposition(Values values, int64_t season);

  std::vector<double> seasonal;
  std::vector<double> trend;
};

// Whether that decomposition's season is most of what its trend leaves.
bool has_strong_season(Values values, int64_t season);

}  // namespace ainode::classical
