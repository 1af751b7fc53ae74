#include "ainode/forecasting/series/regular_series.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace ainode {
namespace {

using BadSlot = GriddedRows::BadSlot;

// Fills the gaps of `steps`, which start at `first_slot`, from the series' values around them.
void fill_gaps(const RegularSeries& series, std::span<double> steps, int64_t first_slot,
               Fill fill) {
  const std::span<const int64_t> known = series.value_slots;
  for (int64_t i = 0; i < std::ssize(steps);) {
    if (is_present(steps[i++])) continue;
    const auto next = std::ranges::lower_bound(known, first_slot + --i);
    const bool is_last = next == known.end();
    const int64_t end =
        is_last ? std::ssize(steps) : std::min(std::ssize(steps), *next - first_slot);
    const double before = next == known.begin() ? NAN : series.actual_at(*(next - 1));
    if (fill == Fill::kPrevious) {
      std::ranges::fill(steps.subspan(i, end - i), before);
    } else if (!is_last && is_present(before)) {
      const double after = series.actual_at(*next);
      for (; i < end; ++i) {
        steps[i] = std::lerp(
            after, before,
            static_cast<double>(*next - first_slot - i) / static_cast<double>(*next - *(next - 1)));
      }
    }
    i = end;
  }
}

}  // namespace

RegularSeries::RegularSeries(std::shared_ptr<const GriddedRows> gridded, const SeriesRules& rules,
                             int64_t end_slot, int64_t steps_ahead)
    : rows(std::move(gridded)),
      fill(rules.fill),
      last_slot(end_slot),
      horizon(steps_ahead),
      slots(rows->slots) {
  const int64_t last_read =
      last_slot + (rules.known_covariates > 0 ? std::max<int64_t>(horizon, 0) : 0);
  slots = slots.first(row_of(last_read + 1));
  values = std::span(rows->values).first(row_of(last_slot + 1));
  value_slots = rows->value_slots();
  value_slots = {value_slots.begin(), std::ranges::upper_bound(value_slots, last_slot)};
  bad_slots = {rows->bad_slots.begin(),
               std::ranges::upper_bound(rows->bad_slots, last_slot, {}, &BadSlot::slot)};
  if (rows->fault && rows->fault->slot <= last_slot) {
    fault = rows->fault->error;
  } else if (rows->known_fault && rows->known_fault->slot <= last_read) {
    fault = rows->known_fault->error;
  }
}

void RegularSeries::require_sound() const {
  if (fault) throw SeriesError(*fault);
  const int64_t span = last_slot - slots.front() + 1;
  const int64_t count = fill == Fill::kZero ? span : std::ssize(value_slots);
  if (count < kFewestValues) throw too_few_values(count);
  if (fill != Fill::kError || count == span) return;
  const auto first_gap = std::ranges::partition_point(value_slots, [&](const int64_t& slot) {
    return slot - slots.front() == &slot - value_slots.data();
  });
  throw SeriesError(
      SeriesStatus::kIrregular,
      "{} of {} steps of {} have no value, the first at {}; add the rows, or choose another fill",
      span - count, span, format_step(),
      format_slot(slots.front() + (first_gap - value_slots.begin())));
}

std::vector<double> RegularSeries::steps(int64_t first_slot, int64_t count, Fill how) const {
  std::vector<double> out;
  append_window(values, 0, first_slot, count, out);
  if (how == Fill::kZero) {
    std::ranges::replace_if(out, std::not_fn(is_present), 0.0);
    for (auto bad = std::ranges::lower_bound(bad_slots, first_slot, {}, &BadSlot::slot);
         bad != bad_slots.end() && bad->slot - first_slot < count; ++bad) {
      out[bad->slot - first_slot] = NAN;
    }
  } else if (how == Fill::kLinear || how == Fill::kPrevious) {
    fill_gaps(*this, out, first_slot, how);
  }
  return out;
}

std::vector<double> RegularSeries::last_steps(int64_t most_steps, Fill how) const {
  const int64_t length = std::min(last_slot - slots.front() + 1, most_steps);
  std::vector<double> out = steps(last_slot + 1 - length, length, how);
  out.erase(out.begin(), std::ranges::find_if(out, is_present));
  return out;
}

const BadSlot* RegularSeries::next_bad_slot(int64_t slot) const {
  const auto bad = std::ranges::lower_bound(bad_slots, slot, {}, &BadSlot::slot);
  return bad == bad_slots.end() ? nullptr : &*bad;
}

double RegularSeries::actual_at(int64_t slot) const {
  if (slot < slots.front() || slot > last_slot || bad_slot_at(slot) != nullptr) return NAN;
  if (has_ended && slot > last_value_slot()) return 0;
  const size_t row = row_of(slot);
  const double value = row < values.size() && slots[row] == slot ? values[row] : NAN;
  return fill == Fill::kZero && std::isnan(value) ? 0 : value;
}

void RegularSeries::append_window(std::span<const double> column, size_t first_row,
                                  int64_t first_slot, int64_t count,
                                  std::vector<double>& out) const {
  const size_t begin = std::max(row_of(first_slot), first_row);
  const size_t end = std::min(row_of(first_slot + count), first_row + column.size());
  if (end > begin && std::cmp_equal(end - begin, count)) {
    const std::span<const double> whole = column.subspan(begin - first_row, count);
    out.insert(out.end(), whole.begin(), whole.end());
    return;
  }
  const int64_t start = std::ssize(out);
  out.resize(start + count, NAN);
  for (size_t row = begin; row < end; ++row)
    out[start + (slots[row] - first_slot)] = column[row - first_row];
}

}  // namespace ainode
