#include "ainode/forecasting/series/summary.h"

#include <algorithm>

namespace ainode {

Summary summarize(const RegularSeries& series) {
  const int64_t first = series.slots.front();
  const int64_t last = std::max(series.last_value_slot(),
                                series.bad_slots.empty() ? first : series.bad_slots.back().slot);
  return {.first_time = series.grid().time_of(first),
          .last_time = series.grid().time_of(last),
          .points = std::ssize(series.value_slots) + std::ssize(series.bad_slots),
          .gaps = last - first + 1 - static_cast<int64_t>(series.row_of(last + 1)),
          .duplicates = series.rows->merged_rows};
}

Summary summarize(const SortedSeries& series, std::optional<int64_t> as_of) {
  const Series& rows = series.rows;
  Summary summary;
  for (size_t row = 0; row < rows.times.size(); ++row) {
    const int64_t time = rows.times[row];
    if (time > as_of.value_or(time)) break;
    if (row > 0 && time == rows.times[row - 1]) ++summary.duplicates;
    if (!is_present(rows.values[row]) || summary.last_time == time) continue;
    summary.first_time = rows.times.front();
    summary.last_time = time;
    ++summary.points;
  }
  return summary;
}

}  // namespace ainode
