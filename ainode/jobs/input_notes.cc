#include "ainode/jobs/input_notes.h"

#include <algorithm>
#include <cmath>
#include <set>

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
    runs.push_back(first == step ? cat(first + 1) : cat(first + 1, "-", step + 1));
  }
  return join(runs);
}

// "246 absent days", or "3 absent steps of 15 minutes".
std::string absent_steps(int64_t count, const RegularSeries& series) {
  const std::string step = series.format_step();
  return step.starts_with("1 ") ? cat(count, " absent ", step.substr(2), "s")
                                : cat(count, " absent steps of ", step);
}

// A mistyped year puts one row far from the rest, and the whole forecast then starts from it.
void note_stray_times(const RegularSeries& series, Forecast& forecast) {
  constexpr int64_t kShortestGap = 7;
  constexpr int64_t kTimesTheOthers = 3;
  std::vector<int64_t> slots;
  slots.reserve(series.history_rows);
  for (size_t row = 0; row < series.history_rows; ++row) {
    if (is_present(series.values[row])) slots.push_back(series.slots[row]);
  }
  if (slots.size() < 4) return;
  const auto gap_before = [&](size_t i) { return slots[i] - slots[i - 1] - 1; };
  int64_t longest_inside = 0;
  for (size_t i = 2; i + 1 < slots.size(); ++i)
    longest_inside = std::max(longest_inside, gap_before(i));
  const int64_t least = std::max(kShortestGap, kTimesTheOthers * longest_inside);
  // Only as zeros do the steps after a first row weigh on the forecast.
  if (const int64_t gap = gap_before(1); gap >= least && series.fill == Fill::kZero) {
    forecast.add_note(cat("the first value, at ", series.format_slot(slots.front()),
                          ", stands alone before ", absent_steps(gap, series)));
  }
  if (const int64_t gap = gap_before(slots.size() - 1); gap >= least) {
    forecast.add_note(cat("the last value stands alone after ", absent_steps(gap, series), ", at ",
                          series.format_slot(slots.back())));
  }
}

std::string unseen_categories(const Covariate& covariate, size_t first_row, size_t history_rows) {
  const std::span<const int32_t> codes = covariate.codes;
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
  return cat("reaches ", furthest, ", far outside its past range of ", lowest, " to ", highest);
}

}  // namespace

void note_rows(const RegularSeries& series, const SeriesRules& rules, Forecast& forecast) {
  for (const std::string& note : series.notes) forecast.add_note(note);
  const int64_t last = series.last_value_slot();
  const int64_t steps = series.last_slot - series.slots.front() + 1;
  if (rules.has_implied_zeros && static_cast<int64_t>(series.history_rows) < steps) {
    forecast.add_note("empty buckets count as 0");
  }
  if (last < series.last_slot && series.fill != Fill::kZero) {
    forecast.add_note(cat("the last value is at ", series.format_slot(last)));
  }
  note_stray_times(series, forecast);
}

void note_covariate(const RegularSeries& series, size_t index, std::string_view name,
                    int64_t context, std::span<const double> future, Forecast& forecast) {
  const auto note = [&](const auto&... parts) {
    forecast.add_note(cat("covariate '", name, "' ", parts...));
  };
  if (const std::string steps = missing_steps(future); !steps.empty()) {
    note("is missing at steps ", steps);
  }
  const Covariate& covariate = series.covariates[index];
  const size_t first_row =
      std::ranges::upper_bound(series.slots, series.last_slot - context) - series.slots.begin();
  if (covariate.is_categorical()) {
    const std::string unseen = unseen_categories(covariate, first_row, series.history_rows);
    if (!unseen.empty()) note("has ", unseen, ", which the history lacks");
    return;
  }
  const auto past = std::span(covariate.numbers).first(series.history_rows).subspan(first_row);
  if (const std::string what = far_value(past, future); !what.empty()) note(what);
}

}  // namespace ainode
