#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ainode/forecasting/calendar/times.h"

// Statistics of how times are spaced. No input is empty.
namespace ainode {

// Between neighbours.
std::vector<int64_t> distances_of(std::span<const int64_t> ascending);
bool are_evenly_spaced(std::span<const int64_t> times, int64_t step);

struct Mode {
  // The smallest among those equally common.
  int64_t value = 0;
  double share = 0;
};
Mode mode_of(std::vector<int64_t> numbers);
// Of the remainders after division by `period`.
Mode most_common_remainder(std::span<const int64_t> numbers, int64_t period);

// The one with this share of the others below it.
int64_t percentile_of(std::vector<int64_t> numbers, double share);

// Where times gather within a repeating period, in ticks.
struct Cluster {
  double centre = 0;
  // The root mean square distance from the centre.
  double spread = 0;
  // How far after the centre the latest lies.
  double lead = 0;
  // Of the times within a third of the period from the centre: two thirds if they do not gather.
  double close_share = 0;
};
Cluster cluster_of(std::span<const int64_t> times, int64_t period);

// The lengths that people round to, longest first, down to the least that the type can hold.
std::span<const int64_t> round_lengths(TimeType type);
int64_t round_to(double value, int64_t length);

}  // namespace ainode
