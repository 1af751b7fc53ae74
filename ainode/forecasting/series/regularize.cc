#include "ainode/forecasting/series/regularize.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "ainode/forecasting/calendar/grid_fit.h"
#include "ainode/forecasting/calendar/step_inference.h"
#include "ainode/forecasting/calendar/time_text.h"
#include "ainode/forecasting/series/buckets.h"

namespace ainode {
namespace {

// The numbers of one slot as one. Nothing if they differ and may not. NaN if none is present.
std::optional<double> merge_numbers(std::span<const double> numbers, Duplicates how) {
  double merged = NAN;
  double count = 0;
  for (const double number : numbers) {
    if (std::isnan(number)) continue;
    if (std::isinf(number)) return number;
    if (++count == 1 || how == Duplicates::kLast) {
      merged = number;
    } else if (how == Duplicates::kSum) {
      merged += number;
    } else if (how == Duplicates::kAvg) {
      merged = std::lerp(merged, number, 1 / count);
    } else if (how == Duplicates::kMin) {
      merged = std::min(merged, number);
    } else if (how == Duplicates::kMax) {
      merged = std::max(merged, number);
    } else if (how == Duplicates::kError && number != merged) {
      return std::nullopt;
    }
  }
  return how == Duplicates::kCount && !numbers.empty() ? count : merged;
}

std::optional<int32_t> merge_codes(std::span<const int32_t> codes, Duplicates how) {
  int32_t merged = -1;
  for (const int32_t code : codes) {
    if (code < 0) continue;
    if (merged >= 0 && how == Duplicates::kError && code != merged) return std::nullopt;
    if (merged < 0 || how != Duplicates::kFirst) merged = code;
  }
  return merged;
}

// Builds a RegularSeries from the first `visible_rows` rows, and the known covariates of the rest.
class Builder {
 public:
  Builder(const SortedSeries& series, const SeriesRules& rules, size_t visible_rows,
          SeriesStatus if_empty)
      : rows_(series.rows),
        rules_(rules),
        visible_rows_(std::min(visible_rows, count_before_stray_rows())),
        rows_to_last_value_(count_to_last_value(series, if_empty)),
        input_end_(find_end()),
        out_(find_grid()) {
    if (series.fault) out_.fault = series.fault;
    if (const std::string note = stray_note(); !note.empty()) out_.notes.push_back(note);
  }

  const Grid& grid() const { return out_.grid; }
  int64_t last_value_slot() const { return slot_of_row(rows_to_last_value_ - 1); }

  void use_grid(const Grid& grid) { out_.grid = grid; }

  // Where the history ends.
  int64_t find_last_slot() {
    if (rules_.as_of) {
      if (rules_.align == Align::kNearest) return grid().slot_of(*rules_.as_of, Align::kFloor);
      const std::span<const int64_t> times = std::span(rows_.times).first(visible_rows_);
      return note_rows_after(last_bucket_as_of(grid(), times, *rules_.as_of, rules_),
                             "is cut short by as_of");
    }
    if (!input_end_) return last_value_slot();
    return note_rows_after(last_finished_bucket(grid(), times_to_last_value(), *input_end_, rules_),
                           "may be unfinished");
  }

  RegularSeries build(int64_t last_slot) && {
    out_.fill = rules_.fill;
    out_.last_slot = last_slot;
    const size_t first_row = first_whole_row();
    check_span(slot_of_row(first_row));
    out_.horizon =
        rules_.until ? grid().slot_of(*rules_.until, Align::kFloor) - last_slot : rules_.horizon;
    for (size_t i = 0; i < rules_.covariate_names.size(); ++i) {
      out_.covariates.push_back({.categories = rows_.covariates[i].categories});
    }
    out_.slots.reserve(visible_rows_);
    out_.values.reserve(visible_rows_);
    const int64_t steps_ahead =
        rules_.known_covariates > 0 ? std::max<int64_t>(out_.horizon, 0) : 0;
    int64_t slot = slot_of_row(first_row);
    for (size_t begin = first_row; begin < rows_.times.size() && slot - last_slot <= steps_ahead;) {
      size_t end = begin + 1;
      int64_t next_slot = 0;
      while (end < rows_.times.size() && (next_slot = slot_of_row(end)) <= slot) ++end;
      add_slot(slot, begin, end);
      begin = end;
      slot = next_slot;
    }
    return std::move(out_);
  }

 private:
  int64_t slot_of_row(size_t row) const { return grid().slot_of(rows_.times[row], rules_.align); }

  std::span<const int64_t> times_to_last_value() const {
    return std::span(rows_.times).first(rows_to_last_value_);
  }

  // Returns `last_slot`.
  int64_t note_rows_after(int64_t last_slot, std::string_view reason) {
    if (last_slot < last_value_slot()) {
      out_.notes.push_back(formatted("the bucket at {} {}, so its rows are not read",
                                     out_.format_slot(last_slot + 1), reason));
    }
    return last_slot;
  }

  size_t count_before_stray_rows() const {
    if (rules_.as_of || !rules_.input_end || !rules_.input_end->stray_time)
      return rows_.times.size();
    return std::ranges::upper_bound(rows_.times, rules_.input_end->last_time()) -
           rows_.times.begin();
  }

  // Empty if the series has no stray value.
  std::string stray_note() const {
    const auto stray = std::ranges::find_if(
        std::span(rows_.values).subspan(count_before_stray_rows()), is_present);
    const size_t row = std::to_address(stray) - rows_.values.data();
    if (row == rows_.times.size()) return "";
    return formatted(
        "the value at {} stands alone, months after the rest of the input, so it is not read; "
        "correct its time, or give as_of",
        format_time(rows_.times[row], rules_.timeline.type));
  }

  // The total of half a first day would look like a weak day.
  size_t first_whole_row() {
    if (!rules_.sums_events() || rules_.align != Align::kFloor ||
        slot_of_row(0) >= out_.last_slot ||
        !starts_within_a_bucket(grid(), times_to_last_value())) {
      return 0;
    }
    out_.notes.push_back(
        formatted("the bucket at {} starts before the series, so its rows are not read",
                  out_.format_slot(slot_of_row(0))));
    size_t row = 1;
    while (slot_of_row(row) == slot_of_row(0)) ++row;
    return row;
  }

  size_t count_to_last_value(const SortedSeries& series, SeriesStatus if_empty) const {
    size_t count = visible_rows_;
    while (count > 0 && std::isnan(rows_.values[count - 1])) --count;
    if (count > 0) return count;
    if (series.fault) throw SeriesError(*series.fault);
    if (const std::string note = stray_note(); !note.empty())
      throw SeriesError(if_empty, "{}", note);
    if (if_empty == SeriesStatus::kTooShort) throw too_few_values(0);
    throw SeriesError(if_empty, "the series has no values{}", rules_.as_of ? " up to as_of" : "");
  }

  std::optional<InputEnd> find_end() const {
    if (!rules_.sums_events() || rules_.as_of) return std::nullopt;
    const std::span<const int64_t> own = times_to_last_value();
    const bool covers_own = rules_.input_end && rules_.input_end->last_time() >= own.back();
    return covers_own ? rules_.input_end : find_input_end(own, rules_.timeline);
  }

  RegularSeries find_grid() const {
    std::vector<int64_t> times;
    times.reserve(rows_to_last_value_);
    std::ranges::unique_copy(times_to_last_value(), std::back_inserter(times));
    std::optional<Frequency> step = rules_.frequency;
    if (!step && times.size() < 2) throw too_few_values(1);
    if (!step) step = infer_frequency(times, rules_.timeline);
    const Frequency used = step ? *step : rough_frequency(times, rules_.timeline.type);
    RegularSeries series{.grid = rules_.align == Align::kFloor
                                     ? lay_out_buckets(times, used, rules_, input_end_)
                                     : fit_to_readings(times, used, rules_.timeline),
                         .is_irregular = !step};
    if (!step) {
      series.fault =
          SeriesError(SeriesStatus::kIrregular,
                      "the times keep to no step, and are about {} apart; give freq, and for raw "
                      "events also duplicates, as in freq => '1 day', duplicates => 'sum'",
                      series.format_step());
    }
    return series;
  }

  void check_span(int64_t first_slot) const {
    if (first_slot > out_.last_slot) {
      throw SeriesError(SeriesStatus::kNoData, "the series has no whole step of {}{}",
                        out_.format_step(), rules_.as_of ? " up to as_of" : " yet");
    }
    if (out_.last_slot - first_slot < kMostSlots) return;
    throw SeriesError(
        SeriesStatus::kTooLarge,
        "{} to {} is over {} steps of {}; filter out stray times, or give a longer freq",
        out_.format_slot(first_slot), out_.format_slot(out_.last_slot), kMostSlots,
        out_.format_step());
  }

  void add_slot(int64_t slot, size_t begin, size_t end) {
    const bool is_past = slot <= out_.last_slot;
    const size_t seen_end = is_past ? std::clamp(visible_rows_, begin, end) : begin;
    out_.slots.push_back(slot);
    if (is_past) out_.history_rows = out_.slots.size();
    if (seen_end > begin) out_.merged_rows += static_cast<int64_t>(seen_end - begin - 1);

    const auto numbers = std::span(rows_.values).subspan(begin, seen_end - begin);
    // Nearly every slot has one row, so that case is spared the call.
    const std::optional<double> value =
        numbers.size() == 1 && rules_.duplicates != Duplicates::kCount
            ? numbers.front()
            : merge_numbers(numbers, rules_.duplicates);
    const bool is_bad = !value || std::isinf(*value);
    out_.values.push_back(is_bad ? NAN : *value);
    if (is_bad) {
      const SeriesStatus status = value ? SeriesStatus::kBadValue : SeriesStatus::kDuplicateTime;
      out_.bad_slots.emplace_hint(out_.bad_slots.end(), slot, status);
      // The message names the first and last of the rows, which a NULL has no part in.
      const auto has_value = [&](size_t row) { return is_present(rows_.values[row]); };
      const auto rows = std::views::iota(begin, seen_end);
      note_fault(status, "the value", *std::ranges::find_if(rows, has_value),
                 *std::ranges::find_if(std::views::reverse(rows), has_value) + 1);
    }
    for (size_t i = 0; i < out_.covariates.size(); ++i) {
      add_covariate(i, begin, i < rules_.known_covariates ? end : seen_end);
    }
  }

  void add_covariate(size_t index, size_t begin, size_t end) {
    const Covariate& from = rows_.covariates[index];
    Covariate& to = out_.covariates[index];
    // A total of temperatures would mean nothing.
    const bool picks_one = rules_.duplicates == Duplicates::kError ||
                           rules_.duplicates == Duplicates::kFirst ||
                           rules_.duplicates == Duplicates::kLast;
    const Duplicates how = picks_one ? rules_.duplicates : Duplicates::kAvg;
    SeriesStatus status = SeriesStatus::kDuplicateTime;
    if (from.is_categorical()) {
      const auto code = merge_codes(std::span(from.codes).subspan(begin, end - begin), how);
      to.codes.push_back(code.value_or(-1));
      if (code) return;
    } else {
      const auto number = merge_numbers(std::span(from.numbers).subspan(begin, end - begin), how);
      const bool is_good = number && !std::isinf(*number);
      to.numbers.push_back(is_good ? *number : NAN);
      if (is_good) return;
      if (number) status = SeriesStatus::kBadCovariates;
    }
    note_fault(status, formatted("covariate '{}'", rules_.covariate_names[index]), begin, end);
  }

  // Of the slot just added, whose rows are `begin` to `end`.
  void note_fault(SeriesStatus status, std::string_view column, size_t begin, size_t end) {
    if (out_.fault) return;
    const std::string first = format_time(rows_.times[begin], rules_.timeline.type);
    const std::string last = format_time(rows_.times[end - 1], rules_.timeline.type);
    if (status != SeriesStatus::kDuplicateTime) {
      out_.fault = SeriesError(status, "{} is infinite at {}; replace it with NULL", column,
                               out_.format_slot(out_.slots.back()));
    } else if (first == last) {
      out_.fault = SeriesError(status,
                               "{} differs between rows at {}; add the column that tells them "
                               "apart to id_cols, or set duplicates",
                               column, first);
    } else {
      out_.fault = SeriesError(status,
                               "{} differs between rows at {} and {}, which share a step of {}; "
                               "set duplicates, or give a shorter freq",
                               column, first, last, out_.format_step());
    }
  }

  const Series& rows_;
  const SeriesRules& rules_;
  const size_t visible_rows_;
  const size_t rows_to_last_value_;
  const std::optional<InputEnd> input_end_;
  RegularSeries out_;
};

std::span<const int64_t> times_as_of(const SortedSeries& series, const SeriesRules& rules) {
  const std::vector<int64_t>& times = series.rows.times;
  return {times.begin(), std::ranges::upper_bound(times, rules.as_of.value_or(INT64_MAX))};
}

}  // namespace

RegularSeries regularize(const SortedSeries& series, const SeriesRules& rules) {
  Builder builder(series, rules, times_as_of(series, rules).size(), SeriesStatus::kNoData);
  const int64_t last_slot = builder.find_last_slot();
  return std::move(builder).build(last_slot);
}

RegularSeries regularize_at(const SortedSeries& series, const SeriesRules& rules,
                            const RegularSeries& whole, int64_t cutoff) {
  const std::span<const int64_t> times = times_as_of(series, rules);
  const auto unseen = std::ranges::partition_point(
      times, [&](int64_t time) { return whole.grid.slot_of(time, rules.align) <= cutoff; });
  Builder builder(series, rules, unseen - times.begin(), SeriesStatus::kTooShort);
  const bool is_same_step = builder.grid().frequency() == whole.grid.frequency();
  // The cut-off is the end of one of the whole's buckets, and would split any others.
  if (is_same_step && rules.align == Align::kFloor) builder.use_grid(whole.grid);
  // Fewer jittered readings may put the same slots a little earlier or later.
  const int64_t last_slot =
      builder.grid().slot_of(whole.grid.time_of(cutoff).value_or(times.front()),
                             is_same_step ? Align::kNearest : Align::kFloor);
  const int64_t last_value_slot = builder.last_value_slot();
  return std::move(builder).build(std::max(last_slot, last_value_slot));
}

}  // namespace ainode
