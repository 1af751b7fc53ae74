#include "ainode/forecasting/series/history.h"

#include <algorithm>
#include <bit>

#include "ainode/forecasting/calendar/calendar_inference.h"
#include "ainode/forecasting/calendar/grid_fit.h"
#include "ainode/forecasting/calendar/step_inference.h"
#include "ainode/forecasting/calendar/time_text.h"
#include "ainode/forecasting/series/buckets.h"

namespace ainode {
namespace {

// What takes a pass over a window's rows is worked out from this many of the first `count`, which
// is fewer by up to one of that many `parts`. Windows that are near each other then share the
// answer.
size_t rounded_down(size_t count, size_t parts = 16) {
  return count <= 64 * parts ? count : count - count % (std::bit_floor(count) / parts);
}

void check_span(const Grid& grid, int64_t first_slot, int64_t last_slot, const SeriesRules& rules) {
  if (first_slot > last_slot) {
    throw SeriesError(SeriesStatus::kNoData, "the series has no whole step of {}{}",
                      format_step(grid), rules.as_of ? " up to as_of" : " yet");
  }
  if (last_slot - first_slot < kMostSlots) return;
  throw SeriesError(
      SeriesStatus::kTooLarge,
      "{} to {} is over {} steps of {}; filter out stray times, or give a longer freq",
      format_slot(grid, first_slot), format_slot(grid, last_slot), kMostSlots, format_step(grid));
}

// For longer than a late report or a usual gap explains.
bool has_long_been_silent(const RegularSeries& series) {
  constexpr int64_t kMostLateDays = 14;
  const Grid& grid = series.grid();
  // A plain integer time counts as a day.
  const int64_t step = grid.has_dates() ? grid.frequency().step_ticks() : kDayUs;
  const int64_t silence = series.last_slot - series.last_value_slot();
  if (silence <= std::max<int64_t>(kMostLateDays * kDayUs / step, 2)) return false;
  const auto is_as_long = [&](int64_t slot, int64_t next) {
    return 2 * (next - slot - 1) >= silence;
  };
  return std::ranges::adjacent_find(series.value_slots, is_as_long) == series.value_slots.end();
}

}  // namespace

History::History(SortedSeries series, const SeriesRules& rules)
    : rules_(rules), series_(std::move(series)) {
  const std::vector<int64_t>& times = series_.rows.times;
  const bool has_strays = rules.input_end && rules.input_end->stray_time;
  const int64_t last_time =
      rules.as_of.value_or(has_strays ? rules.input_end->last_time() : INT64_MAX);
  usable_rows_ = std::ranges::upper_bound(times, last_time) - times.begin();
  if (std::ranges::adjacent_find(times) != times.end())
    std::ranges::unique_copy(times, std::back_inserter(distinct_times_));
}

const RegularSeries& History::whole() {
  return whole_ ? *whole_ : whole_.emplace(cut_whole(rules_.duplicates));
}

RegularSeries History::window(std::optional<int64_t> cutoff, Duplicates duplicates) {
  return cutoff ? cut_at(*cutoff, duplicates) : cut_whole(duplicates);
}

int64_t History::size_bytes() const {
  return series_.rows.size_bytes() +
         8 * (std::ssize(distinct_times_) + std::ssize(series_.counter.counted_from)) +
         (whole_ ? whole_->rows->size_bytes() : 0) + (other_rows_ ? other_rows_->size_bytes() : 0);
}

RegularSeries History::cut_whole(Duplicates duplicates) {
  const std::span<const int64_t> times = series_.rows.times;
  const size_t rows = count_to_last_value(usable_rows_, SeriesStatus::kNoData);
  const Step step = find_step(distinct_times(rows));
  whole_step_since_ = step.since;
  const Grid grid = rules_.close_holidays(find_grid(rows, step), distinct_times(rows));
  const int64_t last_value_slot =
      grid.slot_of(times[count_to_last_open_value(grid, rows) - 1], rules_.align);
  int64_t last_slot = last_value_slot;
  std::string_view why_unread;
  if (rules_.as_of && rules_.align == Align::kNearest) {
    last_slot = grid.slot_of(*rules_.as_of, Align::kFloor);
  } else if (rules_.as_of) {
    last_slot = last_bucket_as_of(grid, times.first(usable_rows_), *rules_.as_of, rules_);
    why_unread = "is cut short by as_of";
  } else if (const std::optional<InputEnd> end = find_end(rows)) {
    last_slot = last_finished_bucket(grid, times.first(rows), *end, rules_);
    why_unread = "may be unfinished";
  } else if (rules_.shares_end && rules_.input_end) {
    // The latest reading may have come a little early.
    const int64_t leeway =
        grid.time_type() == TimeType::kInteger ? 0 : grid.frequency().step_ticks() / 8;
    last_slot =
        std::max(last_slot, grid.slot_of(rules_.input_end->last_time() + leeway, Align::kFloor));
  }
  RegularSeries series = cut({grid, duplicates, first_row_to_read(grid, step, rows, last_slot)},
                             step, usable_rows_, last_slot, /*shares_rows=*/false);
  if (last_slot < last_value_slot && !why_unread.empty()) {
    series.notes.push_back(formatted("the bucket at {} {}, so its rows are not read",
                                     format_slot(grid, last_slot + 1), why_unread));
  }
  return series;
}

RegularSeries History::cut_at(int64_t cutoff, Duplicates duplicates) {
  const Grid& whole_grid = whole().grid();
  const std::span<const int64_t> times = series_.rows.times;
  const int64_t cutoff_time = whole_grid.time_of(cutoff).value_or(times.front());
  // A later row belongs to the cut-off's slot only if the whole reads it there. It does not read
  // one of a closed time, or of an earlier step.
  const int64_t first_read = whole_step_since_.value_or(INT64_MIN);
  const auto is_known = [&](int64_t time) {
    return whole_grid.slot_of(time, rules_.align) <= cutoff &&
           (time <= cutoff_time || (time >= first_read && !rules_.leaves_out(whole_grid, time)));
  };
  const size_t end_row =
      std::ranges::partition_point(times.first(usable_rows_), is_known) - times.begin();
  const size_t rows = count_to_last_value(end_row, SeriesStatus::kTooShort);
  const Step step = find_step_of_window(distinct_times(rows));
  const bool is_same_step = step.frequency == whole_grid.frequency();
  // The cut-off is the end of one of the whole's buckets, and would split any others.
  const Grid grid = rules_.close_holidays(
      is_same_step && rules_.align == Align::kFloor ? whole_grid : find_grid(rows, step),
      distinct_times(rows));
  // Fewer jittered readings may put the same slots a little earlier or later.
  const int64_t last_slot = std::max(
      grid.slot_of(cutoff_time, is_same_step && !grid.is_closed(cutoff_time, Align::kNearest)
                                    ? Align::kNearest
                                    : Align::kFloor),
      grid.slot_of(times[count_to_last_open_value(grid, rows) - 1], rules_.align));
  const bool shares_rows =
      end_row == times.size() || grid.slot_of(times[end_row], rules_.align) > last_slot;
  return cut({grid, duplicates, first_row_to_read(grid, step, rounded_down(rows), last_slot)}, step,
             end_row, last_slot, shares_rows);
}

RegularSeries History::cut(const GriddedRows::Layout& layout, const Step& step, size_t end_row,
                           int64_t last_slot, bool shares_rows) {
  const std::span<const int64_t> times = series_.rows.times;
  const Grid& grid = layout.grid;
  size_t first_read = layout.first_row;
  while (first_read + 1 < end_row && rules_.leaves_out(grid, times[first_read])) ++first_read;
  check_span(grid, grid.slot_of(times[first_read], rules_.align), last_slot, rules_);
  const int64_t horizon =
      rules_.until ? grid.slot_of(*rules_.until, Align::kFloor) - last_slot : rules_.horizon;
  std::shared_ptr<const GriddedRows> rows;
  if (!shares_rows) {
    const int64_t ahead = rules_.known_covariates > 0 ? std::max<int64_t>(horizon, 0) : 0;
    rows = std::make_shared<GriddedRows>(series_, rules_, layout,
                                         GriddedRows::Extent{end_row, last_slot, ahead});
  } else if (whole_ && layout == whole_->rows->layout && last_slot <= whole_->last_slot) {
    rows = whole_->rows;
  } else {
    if (!other_rows_ || other_rows_->layout != layout) {
      other_rows_.reset();
      const GriddedRows::Extent all{times.size(), grid.slot_of(times.back(), rules_.align)};
      other_rows_ = std::make_shared<GriddedRows>(series_, rules_, layout, all);
    }
    rows = other_rows_;
  }

  RegularSeries series(std::move(rows), rules_, last_slot, horizon);
  series.is_irregular = step.is_guess;
  series.has_ended = rules_.may_end && has_long_been_silent(series);
  if (series_.fault) {
    series.fault = series_.fault;
  } else if (step.is_guess && !step.notes.empty()) {
    series.fault = SeriesError(SeriesStatus::kIrregular, "{}", step.notes.front());
  } else if (step.is_guess) {
    series.fault =
        SeriesError(SeriesStatus::kIrregular,
                    "the times keep to no step, and are about {} apart; give freq, and for raw "
                    "events also duplicates, as in freq => '1 day', duplicates => 'sum'",
                    format_step(grid));
  }
  series.notes = step.notes;
  note_unread_rows(step, end_row, series);
  const std::vector<int64_t>& resets = series_.counter.reset_times;
  if (const auto end = std::ranges::upper_bound(resets, times[end_row - 1]); end > resets.begin()) {
    series.notes.push_back(formatted("the counter has {}, the last at {}",
                                     counted(end - resets.begin(), "reset"),
                                     format_time(*(end - 1), grid.time_type())));
  }
  return series;
}

void History::note_unread_rows(const Step& step, size_t end_row, RegularSeries& series) const {
  const std::span<const int64_t> times = series_.rows.times;
  const Grid& grid = series.grid();
  const size_t first_row = series.rows->layout.first_row;
  if (std::string note = stray_note(); !note.empty()) series.notes.push_back(std::move(note));
  if (step.since) {
    series.notes.push_back(
        formatted("the step changes to {} at {}, so the rows before that are not read",
                  format_step(grid), format_time(*step.since, grid.time_type())));
  } else if (first_row > 0 && rules_.align == Align::kFloor) {
    series.notes.push_back(
        formatted("the bucket at {} starts before the series, so its rows are not read",
                  format_slot(grid, grid.slot_of(times.front(), rules_.align))));
  }
  const std::vector<int64_t>& closed = series.rows->closed_times;
  const auto end = std::ranges::upper_bound(closed, times[end_row - 1]);
  if (end == closed.begin()) return;
  series.notes.push_back(formatted("the history leaves out {} at closed times, the last at {}",
                                   counted(end - closed.begin(), "value"),
                                   format_time(*(end - 1), grid.time_type())));
}

// The targets of one series end together, at the last row in which any of them has a value.
size_t History::count_to_last_value(size_t rows, SeriesStatus if_empty) const {
  while (rows > 0 && !series_.has_value(rows - 1)) --rows;
  if (rows > 0 && (series_.has_any_target.empty() ||
                   std::ranges::any_of(std::span(series_.rows.values).first(rows), is_present))) {
    return rows;
  }
  if (series_.fault) throw SeriesError(*series_.fault);
  if (const std::string note = stray_note(); !note.empty()) throw SeriesError(if_empty, "{}", note);
  if (if_empty == SeriesStatus::kTooShort) throw too_few_values(0);
  throw SeriesError(if_empty, "the series has no values{}", rules_.as_of ? " up to as_of" : "");
}

std::span<const int64_t> History::distinct_times(size_t rows) const {
  const std::span<const int64_t> times = std::span(series_.rows.times).first(rows);
  if (distinct_times_.empty()) return times;
  return {distinct_times_.begin(), std::ranges::upper_bound(distinct_times_, times.back())};
}

std::optional<InputEnd> History::find_end(size_t rows) const {
  if (!rules_.sums_events() || rules_.as_of) return std::nullopt;
  const std::span<const int64_t> own = std::span(series_.rows.times).first(rows);
  const bool covers_own = rules_.input_end && rules_.input_end->last_time() >= own.back();
  return covers_own ? rules_.input_end : find_input_end(own, rules_.timeline);
}

Grid History::find_grid(size_t rows, const Step& step) const {
  std::span<const int64_t> times = distinct_times(rows);
  if (step.since) times = {std::ranges::lower_bound(times, *step.since), times.end()};
  return rules_.align == Align::kFloor
             ? lay_out_buckets(times, step.frequency, rules_, find_end(rows))
             : fit_to_readings(times, step.frequency, rules_.timeline);
}

size_t History::count_to_last_open_value(const Grid& grid, size_t rows) const {
  while (rows > 0 &&
         (!series_.has_value(rows - 1) || rules_.leaves_out(grid, series_.rows.times[rows - 1])))
    --rows;
  if (rows > 0) return rows;
  throw SeriesError(SeriesStatus::kNoData,
                    "every value is at a time that '{}' has closed; correct freq or timezone",
                    format_step(grid));
}

History::Step History::find_step(std::span<const int64_t> times) const {
  if (rules_.frequency && rules_.frequency->has_dates()) {
    if (auto step = with_date_digits(*rules_.frequency, times)) return {std::move(*step)};
    throw SeriesError(
        SeriesStatus::kIrregular,
        "the integer times spell no dates that fit a freq of {}, as 202503 or 20250331 "
        "would; give a whole number as freq, or cast the times",
        format_frequency(*rules_.frequency, TimeType::kInteger));
  }
  if (rules_.frequency) return {*rules_.frequency};
  if (times.size() < 2) throw too_few_values(1);
  FoundCalendar found = infer_calendar(times, rules_.timeline, !rules_.is_raw);
  if (found.frequency)
    return {std::move(*found.frequency), false, found.since, std::move(found.notes)};
  return {rough_frequency(times, rules_.timeline.type), true, std::nullopt, std::move(found.notes)};
}

// The step of nearly all the times holds for all of them, if the latest times keep to it too. They
// may never do so where a clock drifts, so the second look is shared as well, among fewer windows.
History::Step History::find_step_of_window(std::span<const int64_t> times) {
  constexpr size_t kLatestTimes = 256;
  if (rules_.frequency || times.size() <= kLatestTimes) return find_step(times);
  const auto step_of_first = [&](size_t count, KnownStep& known) {
    if (count != known.times) known = {find_step(times.first(count)), count};
    return known.step;
  };
  Step usual = step_of_first(rounded_down(times.size()), rough_step_);
  if (rough_step_.times == times.size()) return usual;
  const Step latest = find_step(times.last(kLatestTimes));
  const bool agrees = usual.is_guess ? latest.is_guess : latest.frequency == usual.frequency;
  return agrees ? usual : step_of_first(rounded_down(times.size(), 128), fine_step_);
}

size_t History::first_row_to_read(const Grid& grid, const Step& step, size_t rows,
                                  int64_t last_slot) {
  const std::span<const int64_t> times = series_.rows.times;
  return step.since ? std::ranges::lower_bound(times, *step.since) - times.begin()
                    : first_whole_row(grid, rows, last_slot);
}

// The total of half a first day would look like a weak day.
size_t History::first_whole_row(const Grid& grid, size_t rows, int64_t last_slot) {
  if (!rules_.sums_events() || rules_.align != Align::kFloor) return 0;
  const std::span<const int64_t> times = series_.rows.times;
  const int64_t first_slot = grid.slot_of(times.front(), Align::kFloor);
  if (!start_ || start_->grid != grid || start_->rows != rows)
    start_ = {grid, rows, starts_within_a_bucket(grid, times.first(rows))};
  if (first_slot >= last_slot || !start_->is_within_a_bucket ||
      rules_.leaves_out(grid, times.front()))
    return 0;
  const auto is_in_first = [&](int64_t time) {
    return grid.slot_of(time, Align::kFloor) <= first_slot;
  };
  return std::ranges::partition_point(times, is_in_first) - times.begin();
}

std::string History::stray_note() const {
  if (rules_.as_of) return "";
  const std::span<const double> values = series_.rows.values;
  const size_t row =
      std::ranges::find_if(values.subspan(usable_rows_), is_present) - values.begin();
  if (row == values.size()) return "";
  return formatted(
      "the value at {} stands alone, months after the rest of the input, so it is not read; "
      "correct its time, or give as_of",
      format_time(series_.rows.times[row], rules_.timeline.type));
}

}  // namespace ainode
