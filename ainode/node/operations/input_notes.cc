#include "ainode/node/operations/input_notes.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "ainode/forecasting/series/covariate_baseline.h"

namespace ainode {
namespace {

constexpr size_t kMostShown = 8;

// "3-5, 9": the steps, counted from 1, at which `future` is missing.
std::string missing_steps(std::span<const double> future) {
  std::vector<std::string> runs;
  for (size_t step = 0; step < future.size(); ++step) {
    if (!std::isnan(future[step])) continue;
    if (runs.size() == kMostShown) return join(runs) + " and more";
    const size_t first = step;
    while (step + 1 < future.size() && std::isnan(future[step + 1])) ++step;
    runs.push_back(first == step ? formatted("{}", first + 1)
                                 : formatted("{}-{}", first + 1, step + 1));
  }
  return join(runs);
}

// "246 absent days", or "3 absent steps of 15 minutes".
std::string absent_steps(int64_t count, const RegularSeries& series) {
  const std::string step = series.format_step();
  return step.starts_with("1 ") && step.find(" on ") == std::string::npos &&
                 step.find(" in ") == std::string::npos
             ? formatted("{} absent {}s", count, step.substr(2))
             : formatted("{} absent steps of {}", count, step);
}

// The gaps between a history's values, in steps.
class Gaps {
 public:
  explicit Gaps(const RegularSeries& series) : slots_(series.value_slots) {}

  std::span<const int64_t> slots() const { return slots_; }
  int64_t before(size_t value) const { return slots_[value] - slots_[value - 1] - 1; }

  // Whether `gap` is far longer than those between the values from `first` until before `end`.
  bool is_unusual(int64_t gap, size_t first, size_t end) const {
    constexpr int64_t kShortest = 7;
    constexpr int64_t kTimesTheAverage = 10;
    // Enough to know the usual gaps, so that a long series costs no more.
    constexpr size_t kMostCompared = 4096;
    if (gap < kShortest || end < first + 3) return false;
    const auto count = static_cast<int64_t>(end - first - 1);
    if (gap * count < kTimesTheAverage * (slots_[end - 1] - slots_[first] - count)) return false;
    for (size_t value = end - std::min<size_t>(count, kMostCompared); value < end; ++value) {
      if (before(value) >= gap) return false;
    }
    return true;
  }

 private:
  std::span<const int64_t> slots_;
};

// A mistyped year puts a row or two far from the rest, and the whole forecast then starts there.
void note_stray_times(const RegularSeries& series, const Gaps& gaps, WindowResult& result) {
  constexpr size_t kMostStrays = 3;
  const std::span<const int64_t> slots = gaps.slots();
  if (slots.size() < 4) return;
  // Only as zeros do the steps after a first row weigh on the forecast.
  if (series.fill == Fill::kZero && gaps.is_unusual(gaps.before(1), 1, slots.size())) {
    result.add_note(formatted("the first value, at {}, stands alone before {}",
                              series.format_slot(slots.front()),
                              absent_steps(gaps.before(1), series)));
  }
  for (size_t count = 1; count <= kMostStrays; ++count) {
    const size_t first = slots.size() - count;
    // A stray first value is no reason to think such a gap usual.
    if (!gaps.is_unusual(gaps.before(first), first > 3 ? 1 : 0, first)) continue;
    result.add_note(formatted(
        "{} alone after {}{}{}",
        count == 1 ? "the last value stands" : formatted("the last {} values stand", count),
        absent_steps(gaps.before(first), series), count == 1 ? ", at " : ", from ",
        series.format_slot(slots[first])));
    return;
  }
}

std::string unseen_categories(const RegularSeries& series, const Covariate& covariate,
                              size_t first_row) {
  const size_t history_rows = series.values.size();
  const auto codes = std::span(covariate.codes).first(series.slots.size());
  std::set<int32_t> known(codes.begin() + first_row, codes.begin() + history_rows);
  std::vector<std::string> names;
  for (const int32_t code : codes.subspan(history_rows)) {
    if (code < 0 || !known.insert(code).second) continue;
    if (names.size() == kMostShown) return join(names) + " and more";
    names.push_back(sql_text(shorten(covariate.categories[code], 40)));
  }
  return join(names);
}

// The future value that is furthest outside the past range, if it is outside by over half of that.
std::string far_value(std::span<const double> past, std::span<const double> future) {
  double lowest = HUGE_VAL;
  double highest = -HUGE_VAL;
  for (const double value : past) {
    lowest = std::fmin(lowest, value);
    highest = std::fmax(highest, value);
  }
  if (lowest > highest) return "has no value in the history";
  const auto distance = [&](double value) {
    return is_present(value) ? std::max(lowest - value, value - highest) : 0;
  };
  if (future.empty()) return "";
  const double furthest = std::ranges::max(future, {}, distance);
  if (distance(furthest) <= (highest - lowest) / 2) return "";
  return formatted("reaches {:.12g}, far outside its past range of {:.12g} to {:.12g}", furthest,
                   lowest, highest);
}

// A table of sales often has no row for a day without one, and its forecast is then far too high.
void note_absent_zeros(const RegularSeries& series, int64_t steps, WindowResult& result) {
  constexpr size_t kMostValues = 1024;
  constexpr int64_t kManyGaps = 8;
  if (series.fill != Fill::kMissing || 3 * std::ssize(series.values) > 2 * steps) return;
  const size_t first = series.values.size() - std::min(series.values.size(), kMostValues);
  const std::span<const double> values = series.values.subspan(first);
  // A table that records a 0 or a NULL has its own way to say that there was nothing.
  if (std::ranges::any_of(values, [](double value) { return value == 0 || std::isnan(value); }))
    return;
  // Sales are negative only where returns outweigh them.
  if (5 * std::ranges::count_if(values, [](double value) { return value < 0; }) >
      std::ssize(values))
    return;
  int64_t gaps = 0;
  for (size_t row = first + 1; row < series.values.size(); ++row)
    gaps += series.slots[row] > series.slots[row - 1] + 1 ? 1 : 0;
  // Outages are few beside the rows, and a slow seller has a gap after most of its rows.
  const bool most_rows_end_in_gaps = gaps >= 2 && 2 * gaps >= std::ssize(values);
  if (gaps >= kManyGaps || most_rows_end_in_gaps) result.add_note(kAbsentZerosNote);
}

std::string holidays_note(const RegularSeries& series, const Holidays& holidays) {
  const Grid& grid = series.grid();
  if (!grid.has_dates()) return "holidays has no effect, since the times are not dates";
  return holidays.coverage_note(
      grid.day_of(series.last_slot),
      grid.day_of(series.last_slot + std::max<int64_t>(series.horizon, 0)));
}

}  // namespace

void note_rows(const RegularSeries& series, const SeriesRules& rules, WindowResult& result) {
  for (const std::string& note : series.notes) result.add_note(note);
  if (rules.holidays) result.add_note(holidays_note(series, *rules.holidays));
  const Gaps gaps(series);
  const int64_t last = series.last_value_slot();
  const int64_t steps = series.last_slot - series.slots.front() + 1;
  if (rules.has_implied_zeros && std::ssize(gaps.slots()) < steps) {
    result.add_note("empty buckets count as 0");
  }
  // Zeros up to the end are a slow seller's normal state, unless they have gone on for long.
  if (const int64_t gap = series.last_slot - last;
      series.fill == Fill::kZero ? gaps.is_unusual(gap, 0, gaps.slots().size()) : gap > 0) {
    result.add_note(formatted("the last value is at {}", series.format_slot(last)));
  }
  if (!rules.is_raw && !rules.adds_up()) note_absent_zeros(series, steps, result);
  note_stray_times(series, gaps, result);
}

void note_covariate(const RegularSeries& series, size_t index, std::string_view name,
                    int64_t context, std::span<const double> future, WindowResult& result) {
  const auto note = [&](const std::string& what) {
    result.add_note(formatted("covariate '{}' {}", name, what));
  };
  if (const std::string steps = missing_steps(future); !steps.empty()) {
    note("is missing at steps " + steps);
  }
  const Covariate& covariate = series.rows->covariates[index];
  const size_t first_row = series.row_of(series.last_slot - context + 1);
  if (covariate.is_categorical()) {
    const std::string unseen = unseen_categories(series, covariate, first_row);
    if (!unseen.empty()) note("has " + unseen + ", which the history lacks");
    return;
  }
  if (is_blank_flag(series, index)) return;
  const auto past = std::span(covariate.numbers).first(series.values.size()).subspan(first_row);
  if (const std::string what = far_value(past, future); !what.empty()) note(what);
  if (const int64_t known = std::ranges::count_if(past, is_present);
      known > 0 && 2 * known < std::ssize(past) && std::ranges::count(past, 0) == 0)
    note("is mostly NULL and never 0 (if NULL means none, write 0)");
}

}  // namespace ainode
