#include "ainode/forecasting/series/windows.h"

#include <algorithm>
#include <cmath>

namespace ainode {

std::vector<int64_t> backtest_cutoffs(const RegularSeries& whole, int64_t count, int64_t stride) {
  std::vector<int64_t> cutoffs(count);
  for (int64_t i = 0; i < count; ++i) {
    cutoffs[i] = whole.last_slot - whole.horizon - (count - 1 - i) * stride;
  }
  return cutoffs;
}

std::vector<int64_t> point_cutoffs(const RegularSeries& whole, std::optional<int64_t> last_n,
                                   std::optional<int64_t> since, int64_t most) {
  const int64_t first_slot = std::max(
      whole.slots.front(), since ? whole.grid.slot_of(*since - 1, Align::kFloor) + 1 : INT64_MIN);
  const int64_t wanted = last_n.value_or(most + 1);
  std::vector<int64_t> cutoffs;
  if (whole.fill == Fill::kZero) {
    for (int64_t slot = whole.last_slot; slot >= first_slot && std::ssize(cutoffs) < wanted;
         --slot) {
      cutoffs.push_back(slot - 1);
    }
  } else {
    for (size_t row = whole.history_rows; row-- > 0 && std::ssize(cutoffs) < wanted;) {
      const int64_t slot = whole.slots[row];
      if (slot < first_slot) break;
      if (is_present(whole.values[row]) || whole.bad_slots.contains(slot)) {
        cutoffs.push_back(slot - 1);
      }
    }
  }
  if (cutoffs.empty()) {
    throw SeriesError(SeriesStatus::kNoData, "the series has no values to judge; its last is at {}",
                      whole.format_slot(whole.last_value_slot()));
  }
  if (std::ssize(cutoffs) > most) {
    throw SeriesError(SeriesStatus::kTooLarge,
                      "the series has over {} points to judge; give a later since, or raise "
                      "max_windows under [limits]",
                      most);
  }
  std::ranges::reverse(cutoffs);
  return cutoffs;
}

std::vector<double> actuals_after(const RegularSeries& window, const RegularSeries& whole) {
  std::vector<double> actuals(window.horizon, NAN);
  for (int64_t step = 0; step < window.horizon; ++step) {
    const int64_t own_slot = window.last_slot + 1 + step;
    const std::optional<int64_t> time = window.grid.time_of(own_slot);
    if (!time) break;
    // The two grids may differ, and then only slots that are each other's nearest are the same.
    const int64_t slot = whole.grid.slot_of(*time, Align::kNearest);
    const std::optional<int64_t> back = whole.grid.time_of(slot);
    if (back && window.grid.slot_of(*back, Align::kNearest) == own_slot) {
      actuals[step] = whole.actual_at(slot);
    }
  }
  return actuals;
}

}  // namespace ainode
