#include "ainode/forecasting/anomalies/blocks.h"

#include <algorithm>
#include <bit>

#include "ainode/forecasting/anomalies/peaks.h"

namespace ainode {
namespace {

constexpr size_t kFirstForecastPoint = 4;

// Numbers the steps since 1970. A slot starts half a step before a round time, so that jitter does
// not move a reading into another block.
Grid ruler_for(const Points& points, const Frequency& step) {
  if (points.grid && step.has_dates()) return *points.grid;
  return {{step.step_ticks()}, {.origin = -(step.step_ticks() / 2)}, {TimeType::kInteger}};
}

// A model scales its input by its spread, so one spike would flatten all the rest. A run that goes
// on for longer may be the new level, and stays.
void hide_outliers(std::span<double> values) {
  constexpr size_t kLongestRun = 8;
  constexpr double kTail = 0.02;
  std::vector<double> ranked(values.begin(), values.end());
  // In a short history the tail is at least one value.
  const size_t tail = std::max<size_t>(kTail * static_cast<double>(values.size()), 1);
  if (values.size() < 16 * tail) return;
  const double high = nth_largest(ranked, tail);
  const double low = nth_largest(ranked, values.size() - 1 - tail);
  const auto is_usual = [&](double value) {
    return value >= low - (high - low) && value <= high + (high - low);
  };
  for (auto run = std::ranges::find_if_not(values, is_usual); run != values.end();) {
    const auto end = std::find_if(run, values.end(), is_usual);
    if (std::cmp_less_equal(end - run, kLongestRun))
      std::fill(run, end, run == values.begin() ? *end : *(run - 1));
    run = std::find_if_not(end, values.end(), is_usual);
  }
}

// A long gap makes a model's errors larger than those that the limits were learnt from. This adds
// the rows that are missing up to `last_slot`, with the values of a season before.
void fill_outages(const Grid& grid, int64_t last_slot, Series& rows) {
  constexpr int64_t kShortestOutage = 6;
  const int64_t season = default_season(grid.frequency(), grid.time_type());
  std::vector<size_t> closed;
  std::vector<int64_t> slots = grid.slots_of(rows.times, Align::kNearest, closed);
  const int64_t first = slots.front();
  if (season == 1 || first > last_slot) return;
  slots.push_back(last_slot + 1);
  std::vector<double> by_slot(last_slot + 1 - first, NAN);
  for (size_t row = 0; row + 1 < slots.size(); ++row) {
    by_slot.at(slots[row] - first) = rows.values[row];
    if (slots[row + 1] - slots[row] <= kShortestOutage) continue;
    for (int64_t slot = std::max(slots[row] + 1, first + season); slot < slots[row + 1]; ++slot) {
      by_slot[slot - first] = by_slot[slot - first - season];
      rows.times.push_back(grid.time_of(slot).value_or(0));
      rows.values.push_back(by_slot[slot - first]);
    }
  }
}

// Adds rows without a value for the covariates from `first_time` to `last_time`.
void add_covariates(const GriddedRows& from, int64_t first_time, int64_t last_time, Series& to) {
  if (from.covariates.empty()) return;
  const auto time_of = [&](int64_t slot) { return from.layout.grid.time_of(slot).value_or(0); };
  const int64_t begin =
      std::ranges::lower_bound(from.slots, first_time, {}, time_of) - from.slots.begin();
  const int64_t end =
      std::ranges::upper_bound(from.slots, last_time, {}, time_of) - from.slots.begin();
  const auto append = [&](const auto& all, auto& column, auto missing) {
    if (all.empty()) return;
    column.assign(to.values.size(), missing);
    column.insert(column.end(), all.begin() + begin, all.begin() + end);
  };
  for (const Covariate& covariate : from.covariates) {
    Covariate& copy = to.covariates.emplace_back(Covariate{.categories = covariate.categories});
    append(covariate.numbers, copy.numbers, NAN);
    append(covariate.codes, copy.codes, -1);
  }
  for (int64_t row = begin; row < end; ++row) to.times.push_back(time_of(from.slots[row]));
  to.values.resize(to.times.size(), NAN);
}

// The latest block reaches beyond the input. A model that is told that the covariates are missing
// there forecasts the whole block worse, so they keep the values of the last of `rows`.
void continue_covariates(const Grid& grid, int64_t last_slot, Series& rows) {
  const int64_t first = grid.slot_of(rows.times.back(), Align::kNearest) + 1;
  for (const int64_t time : grid.times_of(first, std::max<int64_t>(last_slot + 1 - first, 0))) {
    rows.times.push_back(time);
    rows.values.push_back(NAN);
    for (Covariate& covariate : rows.covariates) {
      if (!covariate.numbers.empty()) covariate.numbers.push_back(covariate.numbers.back());
      if (!covariate.codes.empty()) covariate.codes.push_back(covariate.codes.back());
    }
  }
}

}  // namespace

std::vector<Block> plan_blocks(const Points& points) {
  std::vector<Block> blocks;
  for (size_t begin = kFirstForecastPoint; begin < points.size(); begin = blocks.back().end) {
    const int64_t steps = std::min<int64_t>(std::bit_floor(begin / 2), kBlockSteps);
    const Grid ruler = ruler_for(points, points.step_before(begin));
    const int64_t first_slot =
        floor_div(ruler.slot_of(points.times[begin], Align::kFloor), steps) * steps;
    const size_t end = points.index_of(ruler.time_of(first_slot + steps).value_or(INT64_MAX));
    // Where rows begin to come much faster, the next block soon has their new step.
    blocks.push_back(
        {begin, std::clamp<size_t>(end, begin + 1, begin + 2 * steps),
         std::max(ruler.time_of(first_slot).value_or(INT64_MIN), points.times[begin - 1] + 1),
         steps});
  }
  return blocks;
}

RegularSeries history_before(const Points& points, int64_t cutoff, int64_t steps, int64_t context) {
  constexpr size_t kTimesOfACalendar = 1024;
  // No model reads more.
  context = std::min<int64_t>(context, 16'384);
  const size_t end = points.index_of(cutoff);
  if (std::cmp_less(end, kFewestValues)) throw too_few_values(static_cast<int64_t>(end));
  const Grid grid = points.grid_before(end, kTimesOfACalendar);
  const int64_t last_slot = std::max(grid.slot_of(points.times[end - 1], Align::kNearest),
                                     grid.slot_of(cutoff - 1, Align::kFloor));
  const int64_t first_time = grid.time_of(last_slot + 1 - context).value_or(INT64_MIN);
  const size_t count =
      std::min<size_t>(end - std::min(points.index_of(first_time), end), 4 * context);
  // After a long gap the history may be under an eighth full. The errors of such a forecast would
  // not be like the series' others.
  if (std::cmp_less(count, kFewestValues) || 8 * count < std::min<size_t>(end, context))
    throw too_few_values(static_cast<int64_t>(count));

  const std::span<const int64_t> times = std::span(points.times).first(end).last(count);
  const std::span<const double> values = std::span(points.values).first(end).last(count);
  Series rows{.times = {times.begin(), times.end()}, .values = {values.begin(), values.end()}};
  // A covariate may be the cause of an outlier, and the model has to see that.
  if (!points.rules.is_raw && points.rules.covariate_names.empty() && !points.rules.holidays)
    hide_outliers(rows.values);
  if (!points.rules.is_raw && points.rules.fill == Fill::kMissing)
    fill_outages(grid, last_slot, rows);
  add_covariates(*points.rows, times.front(), grid.time_of(last_slot + steps).value_or(INT64_MAX),
                 rows);
  if (points.rules.known_covariates > 0) continue_covariates(grid, last_slot + steps, rows);
  SeriesRules rules = points.rules;
  rules.align = Align::kNearest;
  const SortedSeries sorted = sort_rows(std::move(rows), rules);
  const GriddedRows::Extent extent{
      static_cast<size_t>(std::ranges::lower_bound(sorted.rows.times, cutoff) -
                          sorted.rows.times.begin()),
      last_slot, rules.known_covariates > 0 ? steps : 0};
  const auto gridded = std::make_shared<GriddedRows>(
      sorted, rules, GriddedRows::Layout{grid, Duplicates::kAvg}, extent);
  if (gridded->value_count == 0) throw too_few_values(0);
  return {gridded, rules, last_slot, steps};
}

}  // namespace ainode
