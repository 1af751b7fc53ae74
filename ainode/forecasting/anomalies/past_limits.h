#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "ainode/forecasting/anomalies/glitches.h"
#include "ainode/forecasting/anomalies/track.h"

namespace ainode {

// How many points make each of the means that are tested.
inline constexpr size_t kShortMean = 12;
inline constexpr size_t kLongMean = 48;

// What a series has shown to be normal, for each of several tests. An error is a value less the
// guess at it, and an offset is a value less its level. A limit is infinite while too little is
// known. docs/architecture.md says what each test is for, and bench/anomalies shows what they find.
class PastLimits {
 public:
  // From the points before `end`. `guesses` are one of the track's, and errors are counted from
  // them.
  PastLimits(const Track& track, size_t end, std::span<const double> guesses);

  // The errors or offsets of the last `count` points before `end`, without the missing ones. A
  // glitch, or a counter's reset, repeats the point before it.
  std::vector<double> errors_before(size_t end, size_t count) const;
  std::vector<double> offsets_before(size_t end, size_t count) const;
  // Whether nine in ten of the recent values equal the one before.
  bool is_nearly_constant() const { return glitches_.usual_change() == 0; }

  // About one error in 50 is larger than this.
  double usual_error = 0;
  double error = HUGE_VAL;
  // For how far an error goes beyond both 0 and the error before it.
  double jump = HUGE_VAL;
  // For short means.
  double mean_error_size = HUGE_VAL;
  double mean_offset = HUGE_VAL;
  // For long means.
  double mean_offset_size = HUGE_VAL;
  // For values.
  double lowest = -HUGE_VAL;
  double highest = HUGE_VAL;

  // The smallest change that the values make, as 1 for counts, or 0 if they hardly ever change.
  double resolution = 0;
  double largest_change = 0;
  // The series has left its one value only a few times, as a health check does.
  bool hardly_changes = false;

 private:
  template <typename Read>
  std::vector<double> read_before(size_t end, size_t count, const Read& read) const;
  void learn_from_values(std::span<const double> values, size_t end);
  void learn_from_errors(std::span<const double> errors, std::span<const double> offsets);
  void learn_from_offsets(std::span<const double> offsets);

  const Track& track_;
  std::span<const double> guesses_;
  Glitches glitches_;
};

}  // namespace ainode
