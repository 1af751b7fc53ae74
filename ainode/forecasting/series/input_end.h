#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ainode/forecasting/calendar/times.h"
#include "ainode/forecasting/series/series.h"

namespace ainode {

// How far a table of events reaches. A product that has no order this week has no row that says so,
// and a day that is half over looks like a weak one, so only the input as a whole can tell.
struct InputEnd {
  // The latest distinct times that have a value, ascending and not empty. Stray ones are left out.
  std::vector<int64_t> times;
  // When the next row is due. Every bucket that ends by then is finished.
  int64_t next_time = 0;
  // The latest time of all, if it is one of a few that lie months after the rest. One mistyped year
  // would otherwise give every series a year of zeros.
  std::optional<int64_t> stray_time;

  int64_t last_time() const { return times.back(); }
};

// `times` are those of the input's latest rows that have a value, in any order. Gives nothing if
// none of them is usable.
std::optional<InputEnd> find_input_end(std::span<const int64_t> times, const Timeline& timeline);
std::optional<InputEnd> find_input_end(std::span<const SeriesGroup> input,
                                       const Timeline& timeline);

}  // namespace ainode
