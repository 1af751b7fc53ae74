#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ainode/forecasting/series/history.h"

namespace ainode {

// The points that a call asks about: the last `last_n`, or else those from the time `since` on.
struct Selection {
  std::optional<int64_t> last_n;
  std::optional<int64_t> since;
  // More than this make the series too_large.
  int64_t most_points = 0;
};

// No verdict depends on a value that lies more points than this before those that are asked about.
inline constexpr int64_t kMostPointsBack = 44'000;

// The values of a series that anomalies are looked for in. Unless the rules resample the series,
// each is a row at its own time, so irregular rows need no grid and no later row can move them.
struct Points {
  // A time whose value cannot be used.
  struct Bad {
    int64_t time = 0;
    SeriesStatus status = SeriesStatus::kBadValue;
  };

  // Throws a SeriesError if the series has no value, or too many are selected.
  Points(History& history, const SeriesRules& given_rules, const Selection& selection);

  size_t size() const { return times.size(); }
  // The first that is not before `time`.
  size_t index_of(int64_t time) const {
    return std::ranges::lower_bound(times, time) - times.begin();
  }
  // A bucket is selected if any of it is, so that a job sees each bucket in the run that finishes
  // it.
  int64_t first_selected_time(const Selection& selection) const;
  bool is_reset(size_t index) const {
    return !reset_times.empty() && std::ranges::binary_search(reset_times, times[index]);
  }

  // These two go by the points before `end`, which are at least two.
  // The usual distance of the latest of them.
  Frequency step_before(size_t end) const;
  // With that step, and with the closed times that the latest `count` of them show.
  Grid grid_before(size_t end, size_t count) const;

  // The call's, except that a counter has been turned into increases already.
  SeriesRules rules;
  // Ascending and distinct.
  std::vector<int64_t> times;
  std::vector<double> values;
  // These three ascend too.
  std::vector<Bad> bad;
  // Of the points at which a counter was reset, and of those that merge rows with different values.
  std::vector<int64_t> reset_times;
  std::vector<int64_t> merged_times;
  // The grid of a series that is resampled.
  std::optional<Grid> grid;
  // Until when values are due. Without `as_of` nothing says that the series should have gone on.
  std::optional<int64_t> due_until;
  // Has the covariates, also of rows without a value.
  std::shared_ptr<const GriddedRows> rows;
  // About the end of a series that is resampled.
  std::vector<std::string> notes;

 private:
  void add_values(const RegularSeries& series, const Selection& selection);
  void find_marked_times(const SortedSeries& series, Align align);
  void even_out_increases(const SortedSeries& series);
};

}  // namespace ainode
