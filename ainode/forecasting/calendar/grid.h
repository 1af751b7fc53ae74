#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "ainode/forecasting/calendar/schedule.h"
#include "ainode/forecasting/calendar/stretches.h"

namespace ainode {

// How a row finds its slot.
enum class Align : uint8_t { kNearest, kFloor };

// Endless numbered slots: the times at which a series can have a value. Closed times have no slot.
// The times given to it are usable.
class Grid {
 public:
  // `closed_days` count from 1970-01-01 on the wall clock, and ascend.
  Grid(Frequency frequency, Anchor anchor, Timeline timeline,
       std::vector<int64_t> closed_days = {});
  Grid with_closed_days(std::vector<int64_t> days) const {
    return {frequency(), schedule_.anchor, timeline_, std::move(days)};
  }

  const Frequency& frequency() const { return schedule_.frequency; }
  TimeType time_type() const { return timeline_.type; }
  // Whether its times are dates or timestamps, or integers that spell dates.
  bool has_dates() const { return timeline_.type != TimeType::kInteger || frequency().has_dates(); }

  // Whether its slots are pay days, which a closed day moves and does not take away.
  bool moves_off_holidays() const { return schedule_.anchor.day.keeps_to_working_days(); }

  // Midway between two slots, the earlier is the nearest.
  int64_t slot_of(int64_t time, Align align) const;
  // The same for each, and quicker where they are one step apart. Appends to `closed` the indexes
  // of those for which is_closed holds.
  std::vector<int64_t> slots_of(std::span<const int64_t> times, Align align,
                                std::vector<size_t>& closed) const;
  // Nothing for a slot beyond the usable times.
  std::optional<int64_t> time_of(int64_t slot) const;
  // Of `count` slots in a row, or fewer if the range of times ends among them.
  std::vector<int64_t> times_of(int64_t first_slot, int64_t count) const;
  bool is_on_a_slot(int64_t time) const { return time_of(slot_of(time, Align::kFloor)) == time; }
  // Whether the step that `align` would give the time is closed, and so has no slot.
  bool is_closed(int64_t time, Align align) const;

  bool is_in_a_closed_month(int64_t time) const;

  // These five are for grids that have dates. A day counts from 1970-01-01 on the wall clock.
  int64_t wall_time_of(int64_t slot) const;
  int64_t slot_near_wall_time(int64_t wall_time) const {
    return nearest_slot(clock_of_wall_time(wall_time));
  }
  int64_t day_of(int64_t slot) const { return floor_div(wall_time_of(slot), kDayUs); }
  int64_t time_of_midnight(int64_t day) const;
  // The day's last slot, if it has any.
  std::optional<int64_t> slot_on(int64_t day) const;

  // A model knows no times, and finds a day or a week by counting steps. So where a clock change or
  // a closed day lies among these slots, it reads the series on this other grid, which is on the
  // wall clock and has equally many steps in every week. Nothing if it can use this one.
  std::optional<Grid> unbroken(int64_t first_slot, int64_t last_slot) const;
  // The first slot after the last such break before `slot`, or else the lowest integer.
  int64_t first_since_break(int64_t slot) const;

  // For grids of one timeline.
  bool operator==(const Grid& other) const {
    return schedule_ == other.schedule_ && closed_days_ == other.closed_days_;
  }

 private:
  // The grid's own clock is the wall clock if this holds, and otherwise UTC.
  bool is_on_wall_clock() const {
    return frequency().follows_calendar() || schedule_.anchor.is_on_wall_clock;
  }
  // Whether all its steps are equally long.
  bool is_even() const;
  bool has_closed_times() const;
  void lay_out_stretches(bool keeps_weekdays);
  int64_t to_clock(int64_t time) const;
  int64_t clock_of_wall_time(int64_t wall_time) const;
  // These three are on the grid's own clock.
  int64_t start_of(int64_t slot) const;
  int64_t slot_holding(int64_t clock_time) const;
  int64_t nearest_slot(int64_t clock_time) const;

  Schedule schedule_;
  Timeline timeline_;
  std::vector<int64_t> closed_days_;
  // Null if the slots are simply the schedule's places.
  std::shared_ptr<const Stretches> stretches_;
};

// For messages.
std::string format_slot(const Grid& grid, int64_t slot);
inline std::string format_step(const Grid& grid) {
  return format_frequency(grid.frequency(), grid.time_type());
}

}  // namespace ainode
