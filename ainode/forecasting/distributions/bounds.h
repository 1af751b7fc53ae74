#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

namespace ainode {

// The values that a series can take.
struct Bounds {
  double lowest = -HUGE_VAL;
  double highest = HUGE_VAL;

  // NaN stays NaN.
  double clip(double value) const { return std::clamp(value, lowest, highest); }
  // Those of a sum of that many values.
  Bounds times(double count) const { return {count * lowest, count * highest}; }
};

// What a history shows about the values that its series can take.
struct Support {
  // It has no negative value, and is whole numbers or often exactly 0, as counts and sales are.
  bool stops_at_zero = false;
  bool is_often_zero = false;
  // It rises again and again and never falls, as a running total does.
  bool never_falls = false;
  // Only if it never falls.
  double last_value = NAN;
};

// `history` has no estimates in its gaps. Sums of events are amounts, and never a running total.
Support find_support(std::span<const double> history, bool are_sums);

struct Moments {
  double mean = 0;
  double deviation = 0;
};

// The mean of a normal distribution in which all that lies beyond a bound is moved onto that bound.
// A deviation that is NaN counts as 0.
double normal_mean_within(double centre, double deviation, const Bounds& bounds);

}  // namespace ainode
