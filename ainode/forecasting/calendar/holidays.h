#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ainode/forecasting/calendar/grid.h"

namespace ainode {

// The days of the argument `holidays`. Days count from 1970-01-01 on the wall clock.
class Holidays {
 public:
  struct Day {
    int64_t day = 0;
    // An index into names().
    int32_t name = 0;
  };

  // Reads calendars such as "US", "DE-BY" or "NYSE", and dates, with commas between them. Throws an
  // Error for anything else.
  explicit Holidays(std::string_view list);

  const std::vector<std::string>& names() const { return names_; }
  // From `first_day` until before `end_day`; ascending, and one for each day.
  std::span<const Day> between(int64_t first_day, int64_t end_day) const;
  bool has(int64_t day) const { return !between(day, day + 1).empty(); }
  // Empty if the calendars cover both of these days.
  std::string coverage_note(int64_t first_day, int64_t last_day) const;

  // The holidays on which a series with opening hours, or with pay days, is closed. In the past
  // those are the ones without a row. A later one is closed unless holidays of its name have had
  // rows, or for a new name, most holidays. `times` ascend and are not empty, and `grid` has no
  // closed days yet.
  std::vector<int64_t> closed_days(std::span<const int64_t> times, const Grid& grid) const;

 private:
  void add_calendar(std::string_view code);
  int32_t add_name(std::string_view name);

  std::vector<std::string> names_;
  std::vector<Day> days_;
  int64_t first_year_ = INT64_MIN;
  int64_t last_year_ = INT64_MAX;
};

}  // namespace ainode
