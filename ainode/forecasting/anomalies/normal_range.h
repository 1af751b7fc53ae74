#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "ainode/forecasting/anomalies/criteria.h"
#include "ainode/forecasting/anomalies/past_limits.h"
#include "ainode/forecasting/anomalies/verdict.h"

namespace ainode {

// A point with fewer before it is not judged.
inline constexpr size_t kFewestPointsBefore = 12;

// How far from its expected value a point may be. Each of the series' limits gives an edge on each
// side, and the nearest edges make the range.
class NormalRange {
 public:
  // For the block that starts at the point `begin`. It learns only from the points before that, and
  // from how far off `guesses` were for them.
  NormalRange(const Track& track, size_t begin, std::span<const double> guesses,
              const Criteria& criteria);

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

  // What comes just before a point, for the means that it is the last of. Both sides use it.
  struct Latest {
    std::vector<double> short_offsets;
    std::vector<double> long_offsets;
    // Empty if they are a recurrence's, and so are not tested.
    std::optional<std::vector<double>> errors;
  };

  // In all of these, `side` is 1 for above and -1 for below.
  Reach reach(size_t index, int side, const Latest& latest) const;
  Reach tested_reach(size_t index, int side, const Latest& latest) const;
  // What no test may flag, at any sensitivity.
  double least_reach(size_t index, int side) const;
  // Three of the reasons for that.
  double gradual_reach(size_t index, int side) const;
  double recurring_reach(size_t index, int side) const;
  double recovery_reach(size_t index, int side) const;
  bool follows_a_recurrence(size_t index) const;

  const Track& track_;
  const Criteria& criteria_;
  size_t begin_;
  std::span<const double> guesses_;
  const PastLimits limits_;
  // What all reaches are multiplied by.
  double tolerance_;
  bool is_in_first_cycle_;
  // Where only one side is watched: Tukey's fences of the recent values.
  double low_fence_ = -HUGE_VAL;
  double high_fence_ = HUGE_VAL;
};

}  // namespace ainode
