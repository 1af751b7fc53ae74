#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ainode/forecasting/series/gridded_rows.h"

namespace ainode {

// A series on its grid, as it is known at the end of one slot. It is a view of GriddedRows that
// hides what comes later, so making one costs the same however long the series is.
struct RegularSeries {
  RegularSeries(std::shared_ptr<const GriddedRows> gridded, const SeriesRules& rules,
                int64_t end_slot, int64_t steps_ahead);

  // Throws the fault, and a SeriesError for too few values or a gap that `fill` forbids.
  void require_sound() const;

  // The last `most_steps` of the history, filled, and without the missing steps at its start.
  std::vector<double> history(int64_t most_steps) const { return last_steps(most_steps, fill); }
  // The same without estimates: zeros are filled in, and other gaps stay missing.
  std::vector<double> observed(int64_t most_steps) const {
    return last_steps(most_steps, fill == Fill::kZero ? fill : Fill::kMissing);
  }
  // `count` slots of the history from `first_slot` on.
  std::vector<double> steps(int64_t first_slot, int64_t count, Fill how) const;
  // What happened in a slot of the history, or NaN. Zeros are filled in, but no estimates.
  double actual_at(int64_t slot) const;
  // The slot of the last value, or of the first row if there is none.
  int64_t last_value_slot() const {
    return value_slots.empty() ? slots.front() : value_slots.back();
  }
  // The first at or after `slot`, or null.
  const GriddedRows::BadSlot* next_bad_slot(int64_t slot) const;
  const GriddedRows::BadSlot* bad_slot_at(int64_t slot) const {
    const GriddedRows::BadSlot* bad = next_bad_slot(slot);
    return bad != nullptr && bad->slot == slot ? bad : nullptr;
  }
  // The first of `slots` that is not before `slot`.
  size_t row_of(int64_t slot) const {
    return std::ranges::lower_bound(slots, slot) - slots.begin();
  }

  // Appends `count` slots from `first_slot` on to `out`, with NaN where there is no row. `column`
  // has a number for each of some rows, from `first_row` on.
  void append_window(std::span<const double> column, size_t first_row, int64_t first_slot,
                     int64_t count, std::vector<double>& out) const;

  bool is_at_baseline(size_t covariate) const {
    return covariate < at_baseline.size() && at_baseline[covariate];
  }

  const Grid& grid() const { return rows->layout.grid; }
  // For messages.
  std::string format_slot(int64_t slot) const { return ainode::format_slot(grid(), slot); }
  std::string format_step() const { return ainode::format_step(grid()); }

  // It holds later rows too, so read no more of its covariates than `slots` has.
  std::shared_ptr<const GriddedRows> rows;
  Fill fill;
  // The history ends here, whether or not the slot has a row.
  int64_t last_slot;
  // May be zero or less, where `until` is not in the future.
  int64_t horizon;

  // Of the history, which has at least one row, and then of the horizon if a covariate is known in
  // advance.
  std::span<const int64_t> slots;
  // These three are of the history alone.
  std::span<const double> values;
  std::span<const int64_t> value_slots;
  std::span<const GriddedRows::BadSlot> bad_slots;

  // The first reason not to forecast it. The rest is still usable, with what is bad left missing.
  std::optional<SeriesError> fault;
  // The times keep to no step, so the grid is a guess.
  bool is_irregular = false;
  // In a hierarchy, it has had no value for so long that it counts as 0 from its last one on.
  bool has_ended = false;
  // As in the Window that it is the history of.
  std::vector<bool> at_baseline;
  // Tells the user of rows that were left out.
  std::vector<std::string> notes;

 private:
  std::vector<double> last_steps(int64_t most_steps, Fill how) const;
};

}  // namespace ainode
