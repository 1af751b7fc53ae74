#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ainode/forecasting/distributions/bounds.h"
#include "ainode/forecasting/reconcile/error_correlation.h"

namespace ainode {

// In the order of the argument `reconcile`.
enum class Reconciliation : uint8_t { kBottomUp, kOls, kWlsStruct, kWlsVar, kMintShrink, kNone };

// Which bottom series each total is the sum of. Totals may nest or cross. An array over a hierarchy
// has an entry for each bottom series, and then one for each total.
struct Hierarchy {
  size_t size() const { return bottom_count + totals.size(); }
  // Sets each total's entry to the sum of its series'.
  void add_up(std::span<double> numbers) const;

  size_t bottom_count = 0;
  std::vector<std::vector<int32_t>> totals;
};

// One step of a hierarchy, each of whose series and totals was forecast on its own.
struct BaseForecasts {
  // NaN for a total that has no forecast.
  std::vector<double> means;
  // The standard deviation of each forecast, or NaN where that is not known.
  std::vector<double> deviations;
  // Of the bottom series. One whose bounds are equal cannot move.
  std::vector<Bounds> bounds;
};

// Lowers the deviation of each total to at most what independent errors of its series would give.
// The methods take little or no account of how those errors go together, and so would otherwise
// trust the sum of the series far more than an equally good forecast of the total.
void limit_deviations(const Hierarchy& hierarchy, std::span<double> deviations);

// The means that add up, keep to the bounds, and are nearest to the base forecasts by the measure
// of `method`, which is not kNone. This is MinT (Wickramasuriya, Athanasopoulos and Hyndman, 2019).
// Only kMintShrink needs `correlation`.
std::vector<double> reconcile(const Hierarchy& hierarchy, BaseForecasts base, Reconciliation method,
                              const ErrorCorrelation* correlation);

// Where a quantile goes when the mean of its distribution is moved. One below the mean moves by
// less the nearer it is to the floor, so that a likely 0 stays 0.
double move_with_mean(double quantile, double old_mean, double new_mean, const Bounds& bounds);

}  // namespace ainode
