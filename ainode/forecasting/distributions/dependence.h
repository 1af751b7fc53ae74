#pragma once

#include <cstdint>
#include <span>

#include "ainode/forecasting/distributions/forecast.h"

namespace ainode {

// How the errors at the steps of one forecast go together, as correlations of their normal scores.
struct Dependence {
  // The mean over all pairs of steps.
  double overall = 0;
  // Between one step and the next.
  double adjacent = 0;
};

// Finds a Dependence from backtests of one series.
class DependenceScores {
 public:
  // `forecast` has a Shape. `actual` is of its first steps, and has NaN for each that is not known.
  // A value stands for all that is within half of `resolution` of it.
  void add(const Forecast& forecast, std::span<const double> actual, double resolution);

  bool is_empty() const { return all_pairs_.count == 0; }
  // For a horizon that is `years` long. With no scores, it is what is usual in real series.
  Dependence estimate(double years) const;

 private:
  struct Products {
    double sum = 0;
    double count = 0;
  };
  double correlation_of(const Products& products) const;

  Products squares_;
  Products all_pairs_;
  Products adjacent_pairs_;
};

}  // namespace ainode
