#pragma once

#include <optional>
#include <vector>

#include "ainode/forecasting/reconcile/reconcile.h"
#include "gen/ainode_types.h"

namespace ainode::udf {

// Makes the forecasts of a hierarchy from one cut-off add up. It works one step at a time, so that
// a database can look for a cancel in between.
class WindowReconciler {
 public:
  // `windows` is an array over `hierarchy`, with null for each that has no forecast. The others, of
  // which there is one, have the same steps. Both outlive it.
  WindowReconciler(const Hierarchy& hierarchy, std::vector<api::SeriesResult*> windows,
                   Reconciliation method, bool is_cumulative);

  // Changes the next step of each window. Returns whether any step is left.
  bool advance();

 private:
  BaseForecasts base_forecasts() const;
  void move_step(api::SeriesResult& window, double mean) const;

  const Hierarchy& hierarchy_;
  const std::vector<api::SeriesResult*> windows_;
  const Reconciliation method_;
  const bool is_cumulative_;
  size_t steps_ = 0;
  size_t gap_ = 0;
  std::optional<ErrorCorrelation> correlation_;

  size_t step_ = 0;
  // Under `cumulative`, each mean of the step before, as it was and as it has become. What a step
  // adds is reconciled, and not its total, since the bounds hold for that.
  std::vector<double> base_so_far_;
  std::vector<double> reconciled_so_far_;
};

}  // namespace ainode::udf
