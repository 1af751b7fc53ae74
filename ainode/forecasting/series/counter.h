#pragma once

#include <cstdint>
#include <span>
#include <vector>

// A counter only rises, until a restart sets it back to 0. What matters is how fast it rises.
namespace ainode {

struct CounterReadings {
  // For each row that has an increase, the time of the reading that it is counted from.
  std::vector<int64_t> counted_from;
  // The times of the first readings after a restart, ascending. What was counted between the
  // reading before and the restart is lost, so their increases may be too low.
  std::vector<int64_t> reset_times;
};

// Replaces each of `values` by its increase since the latest reading of an earlier time. The first
// has none. `times` ascend, and so do the values that share a time. No later row is read.
CounterReadings take_increases(std::span<const int64_t> times, std::span<double> values);

// Of a counter that rose by `increase` in `elapsed` ticks, the increase in `length` ticks. Jitter
// and the months' lengths are no reason to change the number that was counted.
double increase_within(double length, double increase, double elapsed);

}  // namespace ainode
