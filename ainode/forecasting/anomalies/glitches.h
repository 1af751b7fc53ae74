#pragma once

#include <cmath>
#include <span>

namespace ainode {

// Finds lone values that stand out from both neighbours by more than the series ever moves
// otherwise. They say nothing of what is normal, so however many there have been, the next one is
// an anomaly too. Only if they are routine do they count as normal.
class Glitches {
 public:
  // Learns from `past`, and most from its `recent` last values, which are at least two.
  Glitches(std::span<const double> past, size_t recent);

  // Whether the value at `index` is one. The last of `known` is, unless it proves otherwise later.
  bool has(std::span<const double> known, size_t index) const {
    return index > 0 && height_of(known, index) > least_height_;
  }
  // Nine in ten of the recent changes from one value to the next are no larger.
  double usual_change() const { return usual_change_; }

 private:
  // How far a lone value stands out, and 0 for any other.
  double height_of(std::span<const double> known, size_t index) const;

  double usual_change_ = 0;
  double least_height_ = HUGE_VAL;
};

}  // namespace ainode
