#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "ainode/series/series.h"
#include "ainode/series/times.h"

namespace ainode {

// How far a table of events reaches. A product that has no order this week has no row that says so,
// and a day that is half over looks like a weak one, so only the input as a whole can tell.
struct InputEnd {
  // Of the last row that has a value.
  int64_t last_time = 0;
  // When the next row is due. Every bucket that ends by then is finished.
  int64_t next_time = 0;
};

// `times` are those of the input's latest rows that have a value, in any order. Gives nothing if
// none of them is usable.
std::optional<InputEnd> find_input_end(std::span<const int64_t> times, const Timeline& timeline);
std::optional<InputEnd> find_input_end(std::span<const Series> input, const Timeline& timeline);

}  // namespace ainode
