#pragma once

#include "ainode/forecasting/anomalies/criteria.h"
#include "ainode/forecasting/anomalies/glitches.h"
#include "ainode/forecasting/anomalies/track.h"
#include "ainode/forecasting/anomalies/verdict.h"

namespace ainode {

// A point with fewer before it is not judged.
inline constexpr size_t kFewestPointsBefore = 12;

// How far from its expected value a point may be, going by the series' own past. There are several
// tests, for sudden and for lasting deviations, and the strictest of them sets the range.
// docs/architecture.md gives the reason for each, and bench/anomalies shows what they find.
class NormalRange {
 public:
  // For the block that starts at the point `begin`. It learns only from the points before that.
  NormalRange(const Track& track, size_t begin, const Criteria& criteria);

  // Sets the expected value, the range, the score and the kind of one of the block's points. The
  // range does not depend on the point's own value.
  void judge(size_t index, Verdict& verdict) const;

 private:
  // The distance on one side from the expected value to the edge of the range, for each kind of
  // anomaly.
  struct Reach {
    double least() const { return std::min({spike, shift, noise}); }

    double spike = HUGE_VAL;
    double shift = HUGE_VAL;
    double noise = HUGE_VAL;
  };

  // Of the points from `begin` until before `end`, where a glitch or a counter's reset repeats the point before.
  template <typename Read>
  std::vector<double> without_glitches(size_t begin, size_t end, const Read& read) const;
  void learn_from_errors(size_t end);
  void learn_from_values(size_t end);
  // In these three, `side` is 1 for above and -1 for below.
  Reach reach(size_t index, int side) const;
  Reach tested_reach(size_t index, int side) const;
  double least_reach(size_t index, int side) const;

  const Track& track_;
  const Criteria& criteria_;
  const Glitches glitches_;
  // What all limits are multiplied by.
  double tolerance_;

  // The limits that come from the model's errors. They are infinite without enough of those.
  double jump_ = HUGE_VAL;
  double error_ = HUGE_VAL;
  double mean_error_ = HUGE_VAL;
  double mean_error_size_ = HUGE_VAL;
  // The median peak, which about one error in 50 passes.
  double usual_error_ = 0;

  // Those that come from the values.
  double mean_offset_ = HUGE_VAL;
  double lowest_ = 0;
  double highest_ = 0;
  // The least change that the values make, as 1 for counts. It is 0 if they hardly ever change.
  double resolution_ = 0;
  // Until the series has shown a whole cycle, a change up to this from the last value is normal.
  double gradual_change_ = 0;
};

}  // namespace ainode
