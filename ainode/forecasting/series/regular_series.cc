#include "ainode/forecasting/series/regular_series.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "ainode/forecasting/calendar/time_text.h"

namespace ainode {
namespace {

struct Point {
  int64_t slot;
  double value;
};

// The last value before `slot`.
std::optional<Point> point_before(const RegularSeries& series, int64_t slot) {
  for (auto row = std::ranges::lower_bound(series.slots, slot) - series.slots.begin(); row-- > 0;) {
    if (!std::isnan(series.values[row])) return Point{series.slots[row], series.values[row]};
  }
  return std::nullopt;
}

// Fills the gaps of `steps`, which start at `first_slot`, from the values around them.
void fill_gaps(std::span<double> steps, int64_t first_slot, std::optional<Point> before,
               Fill fill) {
  for (auto gap = steps.begin(); gap != steps.end();) {
    const auto after = std::find_if(gap, steps.end(), is_present);
    const int64_t after_slot = first_slot + (after - steps.begin());
    for (; before && gap != after; ++gap) {
      if (fill == Fill::kPrevious) {
        *gap = before->value;
      } else if (after != steps.end()) {
        const auto left = static_cast<double>(after - gap);
        *gap =
            std::lerp(*after, before->value, left / static_cast<double>(after_slot - before->slot));
      }
    }
    if (after == steps.end()) return;
    before = {after_slot, *after};
    gap = after + 1;
  }
}

}  // namespace

void RegularSeries::require_sound() const {
  if (fault) throw SeriesError(*fault);
  const int64_t span = last_slot - slots.front() + 1;
  const int64_t count = fill == Fill::kZero ? span : std::ranges::count_if(values, is_present);
  if (count < kFewestValues) throw too_few_values(count);
  if (fill != Fill::kError || count == span) return;
  size_t row = 0;
  int64_t slot = slots.front();
  for (; row < history_rows && slots[row] == slot && is_present(values[row]); ++row) ++slot;
  throw SeriesError(
      SeriesStatus::kIrregular,
      "{} of {} steps of {} have no value, the first at {}; add the rows, or choose another fill",
      span - count, span, format_step(), format_slot(slot));
}

std::vector<double> RegularSeries::filled(int64_t most_steps, Fill how) const {
  const int64_t length = std::min(last_slot - slots.front() + 1, most_steps);
  const int64_t first_slot = last_slot + 1 - length;
  std::vector<double> steps;
  append_window(values, first_slot, length, steps);
  if (how == Fill::kZero) {
    std::ranges::replace_if(steps, std::not_fn(is_present), 0.0);
    for (auto bad = bad_slots.lower_bound(first_slot); bad != bad_slots.end(); ++bad)
      steps[bad->first - first_slot] = NAN;
  } else if (how == Fill::kLinear || how == Fill::kPrevious) {
    fill_gaps(steps, first_slot, point_before(*this, first_slot), how);
  }
  steps.erase(steps.begin(), std::ranges::find_if(steps, is_present));
  return steps;
}

double RegularSeries::actual_at(int64_t slot) const {
  if (slot < slots.front() || slot > last_slot || bad_slots.contains(slot)) return NAN;
  const auto found = std::ranges::lower_bound(slots, slot);
  const double value = found != slots.end() && *found == slot ? values[found - slots.begin()] : NAN;
  return fill == Fill::kZero && std::isnan(value) ? 0 : value;
}

int64_t RegularSeries::last_value_slot() const {
  const std::optional<Point> last = point_before(*this, last_slot + 1);
  return last ? last->slot : slots.front();
}

void RegularSeries::append_window(std::span<const double> column, int64_t first_slot, int64_t count,
                                  std::vector<double>& out) const {
  const int64_t start = std::ssize(out);
  out.resize(start + count, NAN);
  for (auto slot = std::ranges::lower_bound(slots, first_slot);
       slot != slots.end() && *slot - first_slot < count; ++slot) {
    out[start + (*slot - first_slot)] = column[slot - slots.begin()];
  }
}

std::string RegularSeries::format_slot(int64_t slot) const {
  const std::optional<int64_t> time = grid.time_of(slot);
  return time ? format_time(*time, grid.time_type()) : "the end of the range of times";
}

}  // namespace ainode
