#pragma once

#include <span>
#include <vector>

namespace ainode {

// The one that has `rank` others above it. It reorders `numbers`, which has more than `rank`.
double nth_largest(std::span<double> numbers, size_t rank);

// The largest absolute value in each stretch of 32 of some deviations, or in shorter stretches if
// they are few. Errors come in runs and have heavy tails, so a limit is set by these peaks and not
// by a standard deviation. An incident makes only one peak, or a few, however many points it has.
class Peaks {
 public:
  // At least four, in the order of time, and none missing.
  explicit Peaks(std::span<const double> deviations);

  // From 0 for the largest.
  double at(size_t rank) const { return peaks_[rank]; }
  double median() const { return at(peaks_.size() / 2); }
  // Tukey's fence: the upper quartile, plus that many times the distance between the quartiles.
  // Records are often broken in plain noise, but this is not.
  double fence(double widths) const;
  // The largest that is left without the earlier incidents: peaks that lie far above an even bulk.
  // Infinite if there are none.
  double largest_below_incidents() const;

 private:
  // Descending.
  std::vector<double> peaks_;
};

}  // namespace ainode
