#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "ainode/forecasting/calendar/frequency.h"

namespace ainode {

// How a row finds its slot.
enum class Align : uint8_t { kNearest, kFloor };

// Where a grid's slots lie, on the clock that its frequency follows.
struct Anchor {
  // Slot 0, in the frequency's unit since 1970.
  int64_t origin = 0;
  // Of the month, or its last day where it has no such day; so 31 stands for month ends.
  int day = 1;
  // For months and business days.
  int64_t time_of_day_us = 0;

  bool operator==(const Anchor&) const = default;
};

// Endless numbered slots, one step apart. The times given to it are usable.
class Grid {
 public:
  Grid(Frequency frequency, Anchor anchor, Timeline timeline)
      : frequency_(frequency), anchor_(anchor), timeline_(std::move(timeline)) {}

  const Frequency& frequency() const { return frequency_; }
  TimeType time_type() const { return timeline_.type; }

  // Midway between two slots, the earlier is the nearest.
  int64_t slot_of(int64_t time, Align align) const;
  // The same for each, and quicker where they are one step apart.
  std::vector<int64_t> slots_of(std::span<const int64_t> times, Align align) const;
  // Nothing for a slot beyond the usable times.
  std::optional<int64_t> time_of(int64_t slot) const;
  // Of `count` slots in a row, or fewer if the range of times ends among them.
  std::vector<int64_t> times_of(int64_t first_slot, int64_t count) const;
  bool is_on_a_slot(int64_t time) const { return time_of(slot_of(time, Align::kFloor)) == time; }

  // For grids of one timeline.
  bool operator==(const Grid& other) const {
    return frequency_ == other.frequency_ && anchor_ == other.anchor_;
  }

 private:
  // Whether all its steps are equally long.
  bool is_even() const;
  // These two are on the grid's own clock.
  int64_t start_of(int64_t slot) const;
  int64_t slot_holding(int64_t clock_time) const;

  Frequency frequency_;
  Anchor anchor_;
  Timeline timeline_;
};

// For messages.
std::string format_slot(const Grid& grid, int64_t slot);
inline std::string format_step(const Grid& grid) {
  return format_frequency(grid.frequency(), grid.time_type());
}

}  // namespace ainode
