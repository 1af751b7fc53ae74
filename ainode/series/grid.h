#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "ainode/series/frequency.h"

namespace ainode {

// Evenly spaced slots in time, numbered from 0. Monthly slots keep their day of the month, or the
// month's last day where it has no such day. Zoned times are spaced in UTC.
class Grid {
 public:
  // The grid that starts at the first of `times`, which are usable, ascending and at least two.
  // Without `frequency` the step is the most common distance, in months if the times allow that.
  // Times may still be off the grid.
  Grid(std::span<const int64_t> times, TimeType type, std::optional<Frequency> frequency);

  const Frequency& frequency() const { return frequency_; }
  // For a usable time from the first on. Nothing for one between slots.
  std::optional<int64_t> slot_of(int64_t time) const;
  // Nothing for a slot beyond the usable times.
  std::optional<int64_t> time_of(int64_t slot) const;

 private:
  int64_t time_in_month(int64_t month) const;

  TimeType type_;
  int64_t first_time_;
  // The first slot in the calendar. A day of 31 stands for month ends.
  CivilTime anchor_;
  Frequency frequency_;
};

}  // namespace ainode
