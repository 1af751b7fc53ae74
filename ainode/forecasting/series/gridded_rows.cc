#include "ainode/forecasting/series/gridded_rows.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "ainode/forecasting/calendar/time_text.h"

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

// Merges the rows of one slot after another, column by column, and records what is wrong with them.
class SlotMerger {
 public:
  SlotMerger(const SortedSeries& series, const SeriesRules& rules, GriddedRows& out)
      : rows_(series.rows), counter_(series.counter), rules_(rules), out_(out) {}

  double merge_values(int64_t slot, size_t begin, size_t end) {
    const std::optional<double> value = merge_numbers(
        std::span(rows_.values).subspan(begin, end - begin), how_to_merge(begin, end));
    if (end > begin && !is_repeated_hour(begin, end))
      out_.merged_rows += static_cast<int64_t>(end - begin - 1);
    if (value && !std::isinf(*value))
      return rules_.is_counter && is_present(*value) ? increase_in(slot, begin, end) : *value;
    const SeriesStatus status = value ? SeriesStatus::kBadValue : SeriesStatus::kDuplicateTime;
    out_.bad_slots.push_back({slot, status});
    // The message names the first and last of the rows, which a NULL has no part in.
    while (!is_present(rows_.values[begin])) ++begin;
    while (!is_present(rows_.values[end - 1])) --end;
    if (!out_.fault) out_.fault = describe(status, "the value", slot, begin, end);
    return NAN;
  }

  void add_covariate(size_t index, int64_t slot, size_t begin, size_t end) {
    const Covariate& from = rows_.covariates[index];
    Covariate& to = out_.covariates[index];
    // A total of temperatures would mean nothing.
    Duplicates how = how_to_merge(begin, end);
    if (how != Duplicates::kError && how != Duplicates::kFirst && how != Duplicates::kLast)
      how = Duplicates::kAvg;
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
    const bool is_first_known = index < rules_.known_covariates && !out_.known_fault;
    if (out_.fault && !is_first_known) return;
    const GriddedRows::Fault fault = describe(
        status, formatted("covariate '{}'", rules_.covariate_names[index]), slot, begin, end);
    if (!out_.fault) out_.fault = fault;
    if (is_first_known) out_.known_fault = fault;
  }

 private:
  // After a gap it is the mean of the steps since the last reading, so that it is no spike. The gap
  // stays missing, since a later row may not change an earlier step.
  double increase_in(int64_t slot, size_t begin, size_t end) const {
    while (!is_present(rows_.values[begin])) ++begin;
    while (!is_present(rows_.values[end - 1])) --end;
    double increase = 0;
    double highest = 0;
    for (size_t row = begin; row < end; ++row) {
      highest = std::fmax(highest, rows_.values[row]);
      if (row + 1 == end || rows_.times[row + 1] > rows_.times[row])
        increase += std::exchange(highest, 0);
    }
    const Grid& grid = out_.layout.grid;
    const int64_t from = counter_.counted_from[begin];
    const int64_t to = rows_.times[end - 1];
    const int64_t steps = std::max<int64_t>(slot - grid.slot_of(from, rules_.align), 1);
    const int64_t length =
        grid.time_of(slot).value_or(to) - grid.time_of(slot - steps).value_or(from);
    // Integers that spell dates say nothing of the time between them.
    if (!grid.frequency().has_dates()) {
      increase =
          increase_within(static_cast<double>(length), increase, static_cast<double>(to - from));
    }
    return increase / static_cast<double>(steps);
  }

  // Whether they are the two rows of a zoneless time that the clock shows twice. That time may be
  // the end of its hour.
  bool is_repeated_hour(size_t begin, size_t end) const {
    const std::optional<Zone>& zone = rules_.timeline.wall_zone;
    return zone && end - begin == 2 &&
           (zone->shows_twice(rows_.times[begin]) || zone->shows_twice(rows_.times[begin] - 1));
  }

  Duplicates how_to_merge(size_t begin, size_t end) const {
    const Duplicates given = out_.layout.duplicates;
    return given == Duplicates::kError && is_repeated_hour(begin, end) ? Duplicates::kAvg : given;
  }

  GriddedRows::Fault describe(SeriesStatus status, std::string_view column, int64_t slot,
                              size_t begin, size_t end) const {
    const Grid& grid = out_.layout.grid;
    const std::string first = format_time(rows_.times[begin], grid.time_type());
    const std::string last = format_time(rows_.times[end - 1], grid.time_type());
    if (status != SeriesStatus::kDuplicateTime) {
      return {slot, SeriesError(status, "{} is infinite at {}; replace it with NULL", column,
                                format_slot(grid, slot))};
    }
    if (first == last && end - begin == 2 && grid.time_type() == TimeType::kTimestamp &&
        !rules_.timeline.wall_zone && may_be_a_repeated_hour(rows_.times[begin])) {
      return {slot, SeriesError(status,
                                "{} differs between two rows at {}; if the clocks went back then, "
                                "give timezone, and otherwise set duplicates",
                                column, first)};
    }
    if (first == last) {
      return {slot, SeriesError(status,
                                "{} differs between rows at {}; add the column that tells them "
                                "apart to id_cols, or set duplicates",
                                column, first)};
    }
    return {slot, SeriesError(status,
                              "{} differs between rows at {} and {}, which share a step of {}; set "
                              "duplicates, or give a shorter freq",
                              column, first, last, format_step(grid))};
  }

  const Series& rows_;
  const CounterReadings& counter_;
  const SeriesRules& rules_;
  GriddedRows& out_;
};

// The rows of one slot without those in `closed`, which lie at its ends, and moved by `offset`.
std::pair<size_t, size_t> without_closed(size_t begin, size_t end, std::span<const size_t> closed,
                                         size_t offset) {
  while (begin < end && std::ranges::binary_search(closed, begin)) ++begin;
  while (begin < end && std::ranges::binary_search(closed, end - 1)) --end;
  return {offset + begin, offset + end};
}

}  // namespace

std::vector<size_t> GriddedRows::find_slots(std::span<const int64_t> times,
                                            const SeriesRules& rules) {
  times = times.subspan(layout.first_row);
  std::vector<size_t> closed;
  slots = layout.grid.slots_of(times, rules.align, closed);
  std::erase_if(closed, [&](size_t row) { return !rules.leaves_out(layout.grid, times[row]); });
  for (const size_t row : closed) {
    if (is_present(values[row])) closed_times.push_back(times[row]);
  }
  return closed;
}

GriddedRows::GriddedRows(const SortedSeries& series, const SeriesRules& rules, Layout how,
                         const Extent& extent)
    : layout(std::move(how)),
      values(series.rows.values.begin() + static_cast<int64_t>(layout.first_row),
             series.rows.values.end()) {
  const std::vector<size_t> closed = find_slots(series.rows.times, rules);
  for (const Covariate& covariate : series.rows.covariates)
    covariates.push_back({.categories = covariate.categories});
  SlotMerger merger(series, rules, *this);
  // So far `slots` and `values` have an entry for each row. Each slot's rows become one in place.
  const size_t count = slots.size();
  size_t kept = 0;
  // Nearly every series begins with a long run of rows that need no merging.
  if (covariates.empty() && layout.duplicates != Duplicates::kCount && !rules.is_counter) {
    const size_t plain_end =
        std::min({count - 1, extent.end_row - layout.first_row,
                  closed.empty() ? count : std::max<size_t>(closed.front(), 1) - 1});
    while (kept < plain_end && slots[kept] < slots[kept + 1] && slots[kept] <= extent.last_slot &&
           std::isfinite(values[kept])) {
      ++kept;
    }
  }
  value_count = kept;
  for (size_t row = kept; row < count && slots[row] - extent.last_slot <= extent.steps_ahead;) {
    const int64_t slot = slots[row];
    const size_t first = row;
    while (row < count && slots[row] <= slot) ++row;
    const auto [begin, end] = without_closed(first, row, closed, layout.first_row);
    if (begin == end) continue;
    const size_t seen_end =
        slot <= extent.last_slot ? std::clamp(extent.end_row, begin, end) : begin;
    slots[kept] = slot;
    values[kept] = merger.merge_values(slot, begin, seen_end);
    value_count += is_present(values[kept++]) ? 1 : 0;
    for (size_t i = 0; i < covariates.size(); ++i)
      merger.add_covariate(i, slot, begin, i < rules.known_covariates ? end : seen_end);
  }
  slots.resize(kept);
  values.resize(kept);
  if (kept < count / 2) {
    slots.shrink_to_fit();
    values.shrink_to_fit();
  }
  index_values();
}

void GriddedRows::index_values() {
  if (std::ranges::none_of(std::span(values).subspan(value_count), is_present)) return;
  gappy_value_slots.reserve(value_count);
  for (size_t row = 0; row < values.size(); ++row) {
    if (is_present(values[row])) gappy_value_slots.push_back(slots[row]);
  }
}

int64_t GriddedRows::size_bytes() const {
  return 8 * ((2 + std::ssize(covariates)) * std::ssize(slots) + std::ssize(gappy_value_slots) +
              2 * std::ssize(bad_slots) + std::ssize(closed_times));
}

}  // namespace ainode
