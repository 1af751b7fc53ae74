#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ainode/forecasting/series/rules.h"
#include "ainode/forecasting/series/series.h"

namespace ainode {

// A series on its grid, as it is known at the end of its history. Absent slots take no room, so a
// sparse series costs only its rows.
struct RegularSeries {
  Grid grid;
  Fill fill = Fill::kMissing;
  // The history ends here, whether or not the slot has a row.
  int64_t last_slot = 0;
  // May be zero or less, where `until` is not in the future.
  int64_t horizon = 0;

  // One row to a slot: the history, which has at least one, then the rows within the horizon if a
  // covariate is known in advance.
  std::vector<int64_t> slots;
  std::vector<double> values;
  std::vector<Covariate> covariates;
  size_t history_rows = 0;
  // How many rows of the history shared a slot with an earlier one.
  int64_t merged_rows = 0;

  // The first reason not to forecast it. The rest is still usable, with what is bad left missing.
  std::optional<SeriesError> fault;
  // The slots whose value is missing because it was bad.
  std::map<int64_t, SeriesStatus> bad_slots;
  // The times keep to no step, so the grid is a guess.
  bool is_irregular = false;
  // Tells the user of rows that were left out.
  std::vector<std::string> notes;

  // Throws the fault, and a SeriesError for too few values or a gap that `fill` forbids.
  void require_sound() const;

  // The last `most_steps` of the history, filled, and without the missing steps at its start.
  std::vector<double> history(int64_t most_steps) const { return filled(most_steps, fill); }
  // The same without estimates: zeros are filled in, and other gaps stay missing.
  std::vector<double> observed(int64_t most_steps) const {
    return filled(most_steps, fill == Fill::kZero ? fill : Fill::kMissing);
  }
  // What happened in a slot of the history, or NaN. Zeros are filled in, but no estimates.
  double actual_at(int64_t slot) const;
  // The slot of the last value, or of the first row if there is none.
  int64_t last_value_slot() const;

  // Appends `count` slots from `first_slot` on to `out`, with NaN where there is no row. `column`
  // has a number for each row.
  void append_window(std::span<const double> column, int64_t first_slot, int64_t count,
                     std::vector<double>& out) const;

  // For messages.
  std::string format_slot(int64_t slot) const;
  std::string format_step() const { return format_frequency(grid.frequency(), grid.time_type()); }

 private:
  std::vector<double> filled(int64_t most_steps, Fill how) const;
};

}  // namespace ainode
