#pragma once

#include <optional>
#include <vector>

#include "ainode/forecasting/series/rules.h"
#include "ainode/forecasting/series/sorted_series.h"

namespace ainode {

// Why a step has a bad value of this status, and what to do about it.
inline std::string_view explain_bad_slot(SeriesStatus status) {
  return status == SeriesStatus::kBadValue ? "the value is infinite; replace it with NULL"
                                           : "the rows of this step differ; set duplicates";
}

// A series' rows merged into the slots of a grid, one row to a slot. Absent slots take no room, so
// a sparse series costs only its rows. It never changes, and all windows of the series share it.
struct GriddedRows {
  // Which rows go on which grid, and how.
  struct Layout {
    Grid grid;
    Duplicates duplicates;
    // The rows before this one are left out.
    size_t first_row = 0;

    bool operator==(const Layout&) const = default;
  };
  // How far the rows are read.
  struct Extent {
    // Of the rows from this one on, and of the slots after `last_slot`, only the covariates that
    // are known in advance are read, for `steps_ahead` further slots.
    size_t end_row = 0;
    int64_t last_slot = 0;
    int64_t steps_ahead = 0;
  };
  struct BadSlot {
    int64_t slot = 0;
    SeriesStatus status = SeriesStatus::kBadValue;
  };
  struct Fault {
    int64_t slot = 0;
    SeriesError error;
  };

  GriddedRows(const SortedSeries& series, const SeriesRules& rules, Layout how,
              const Extent& extent);
  // With no rows yet. Whoever fills it calls index_values() last.
  explicit GriddedRows(Layout how) : layout(std::move(how)) {}
  GriddedRows(const GriddedRows&) = delete;
  GriddedRows& operator=(const GriddedRows&) = delete;

  // Those of `slots` that have a value.
  std::span<const int64_t> value_slots() const {
    return gappy_value_slots.empty() ? std::span(slots).first(value_count) : gappy_value_slots;
  }
  // Sets `gappy_value_slots`, once `value_count` is right.
  void index_values();
  int64_t size_bytes() const;

  const Layout layout;
  // Ascending. The values and each covariate have an entry for each. What is bad is left missing.
  std::vector<int64_t> slots;
  std::vector<double> values;
  std::vector<Covariate> covariates;
  size_t value_count = 0;
  // Empty if the slots with a value are simply the first ones.
  std::vector<int64_t> gappy_value_slots;
  // The slots whose value is missing because it was bad.
  std::vector<BadSlot> bad_slots;
  // The times of the values that are left out because their step is closed; ascending.
  std::vector<int64_t> closed_times;
  // How many rows shared a slot with an earlier one.
  int64_t merged_rows = 0;
  // The first in any column, and the first in a covariate that is known in advance.
  std::optional<Fault> fault;
  std::optional<Fault> known_fault;

 private:
  // Gives each row from the layout's first on its slot. Returns those that are left out as closed.
  std::vector<size_t> find_slots(std::span<const int64_t> times, const SeriesRules& rules);
};

}  // namespace ainode
