#pragma once

#include <memory>
#include <optional>

#include "ainode/forecasting/series/regular_series.h"
#include "ainode/forecasting/series/rules.h"
#include "ainode/forecasting/series/sorted_series.h"

namespace ainode {

// One series' rows, from which it cuts windows: the series on its grid as it was known at some
// time. A window's step, grid and faults come from the rows up to its cut-off alone, so a later row
// never changes it. Windows that agree on the grid, as nearly all do, share one copy of the rows.
//
// A window throws a SeriesError only where there is no grid to be had: for no values, one time and
// no step, or too many slots. Other faults are recorded in it. Not thread-safe.
class History {
 public:
  // `rules` outlive it.
  History(SortedSeries series, const SeriesRules& rules);

  // The series up to `rules.as_of`. Without that, summed events run to the last finished bucket of
  // the input, the series of a hierarchy to its last time, and others to their last value.
  const RegularSeries& whole();
  // The series as it was known at the slot `cutoff` of the whole, or with no cut-off the whole.
  // `duplicates` takes the place of the rules' own.
  RegularSeries window(std::optional<int64_t> cutoff, Duplicates duplicates);

  const SortedSeries& rows() const { return series_; }
  int64_t size_bytes() const;

 private:
  struct Step {
    Frequency frequency;
    // The times keep to none, and this is only their usual distance.
    bool is_guess = false;
    // The rows before this time keep to another step.
    std::optional<int64_t> since;
    std::vector<std::string> notes;
  };

  RegularSeries cut_whole(Duplicates duplicates);
  RegularSeries cut_at(int64_t cutoff, Duplicates duplicates);
  // With rows from `end_row` on hidden. `shares_rows` says that no row up to `last_slot` is.
  RegularSeries cut(const GriddedRows::Layout& layout, const Step& step, size_t end_row,
                    int64_t last_slot, bool shares_rows);

  // These take how many of the first rows to go by.
  size_t count_to_last_value(size_t rows, SeriesStatus if_empty) const;
  std::span<const int64_t> distinct_times(size_t rows) const;
  std::optional<InputEnd> find_end(size_t rows) const;
  Grid find_grid(size_t rows, const Step& step) const;
  // The same as count_to_last_value, but passes over values at closed times too.
  size_t count_to_last_open_value(const Grid& grid, size_t rows) const;

  Step find_step(std::span<const int64_t> times) const;
  Step find_step_of_window(std::span<const int64_t> times);
  size_t first_row_to_read(const Grid& grid, const Step& step, size_t rows, int64_t last_slot);
  // One after the first bucket if the rows begin partway through that, and otherwise 0.
  size_t first_whole_row(const Grid& grid, size_t rows, int64_t last_slot);
  void note_unread_rows(const Step& step, size_t end_row, RegularSeries& series) const;
  // Empty if the series has no stray value.
  std::string stray_note() const;

  const SeriesRules& rules_;
  SortedSeries series_;
  // How many rows come before those that `as_of` hides, or that are strays.
  size_t usable_rows_ = 0;
  // Empty if no two rows have the same time.
  std::vector<int64_t> distinct_times_;

  // The rest is kept from one window for the next.
  std::optional<RegularSeries> whole_;
  std::optional<int64_t> whole_step_since_;
  // Where the latest window's layout was not the whole's.
  std::shared_ptr<const GriddedRows> other_rows_;
  // The step of that many of the first times.
  struct KnownStep {
    Step step;
    size_t times = 0;
  };
  KnownStep rough_step_;
  KnownStep fine_step_;
  struct Start {
    Grid grid;
    size_t rows;
    bool is_within_a_bucket;
  };
  std::optional<Start> start_;
};

}  // namespace ainode
