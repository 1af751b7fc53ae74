#include "ainode/forecasting/series/buckets.h"

#include <algorithm>

#include "ainode/forecasting/calendar/grid_fit.h"

namespace ainode {
namespace {

// The last bucket that ends by the time `end`.
int64_t last_bucket_before(const Grid& grid, int64_t end) {
  // A weekend is in Friday's slot, and Friday is over by then.
  return grid.slot_of(end, Align::kFloor) - (grid.is_closed(end, Align::kFloor) ? 0 : 1);
}

// The first moment that `as_of` leaves out. A date stands for its whole day, and 23:59:59 for its
// whole second.
int64_t moment_after(int64_t as_of, const Frequency& step, TimeType type) {
  if (type == TimeType::kInteger || step.step_ticks() < kMinuteUs) return as_of + 1;
  return as_of + (type == TimeType::kDate ? kDayUs : kSecondUs);
}

bool is_several_days(const Frequency& step, TimeType type) {
  if (type == TimeType::kInteger || step.open_months != kEveryMonth) return false;
  if (step.unit == Frequency::Unit::kOpenSteps) return step.count > 1;
  return step.unit == Frequency::Unit::kTicks && step.count > kDayUs && step.count % kDayUs == 0;
}

// Buckets of which one ends with the last day that is over at `end`.
Grid buckets_ending_at(int64_t end, const Frequency& step, const Timeline& timeline) {
  const Frequency day =
      step.unit == Frequency::Unit::kTicks ? Frequency{kDayUs} : Frequency::business_days();
  const int64_t next_day = last_bucket_before(Grid(day, {}, timeline), end) + 1;
  return {step, {.origin = next_day * day.count}, timeline};
}

// Whether the rows keep to the grid, as totals do. One product's orders may all fall on Wednesdays,
// so with `freq` the latest rows of the whole input have to keep to it too.
bool are_all_on_slots(const Grid& grid, std::span<const int64_t> times, const SeriesRules& rules) {
  const auto is_on_a_slot = [&](int64_t time) { return grid.is_on_a_slot(time); };
  return std::ranges::all_of(times, is_on_a_slot) &&
         (!rules.frequency || !rules.input_end ||
          std::ranges::all_of(rules.input_end->times, is_on_a_slot));
}

// Whether each row is the total of a bucket that is not the calendar's, as month ends are.
bool are_totals_off_the_calendar(const Grid& grid, std::span<const int64_t> times,
                                 const SeriesRules& rules) {
  if (!are_all_on_slots(grid, times, rules)) return false;
  std::vector<int64_t> distinct;
  std::ranges::unique_copy(times, std::back_inserter(distinct));
  return fit_to_totals(distinct, grid.frequency(), rules.timeline) &&
         !calendar_grid(times.front(), grid.frequency(), rules.timeline)
              .is_on_a_slot(times.front());
}

}  // namespace

Grid lay_out_buckets(std::span<const int64_t> times, const Frequency& frequency,
                     const SeriesRules& rules, const std::optional<InputEnd>& end) {
  const Timeline& timeline = rules.timeline;
  const std::optional<Grid> own = fit_to_totals(times, frequency, timeline);
  if (own && are_all_on_slots(*own, times, rules)) return *own;
  if (!rules.is_raw && rules.frequency && is_several_days(frequency, timeline.type)) {
    if (rules.as_of) {
      return buckets_ending_at(moment_after(*rules.as_of, frequency, timeline.type), frequency,
                               timeline);
    }
    if (end && frequency != Frequency{kWeekUs}) {
      return buckets_ending_at(std::min(end->next_time, end->last_time() + kDayUs), frequency,
                               timeline);
    }
  }
  return calendar_grid(times.back(), frequency, timeline);
}

int64_t last_bucket_as_of(const Grid& grid, std::span<const int64_t> times, int64_t as_of,
                          const SeriesRules& rules) {
  // A few events may fall on the calendar's slots by chance, so there as_of must be on one too.
  const bool are_totals =
      (grid.is_on_a_slot(rules.as_of_stamp) && are_all_on_slots(grid, times, rules)) ||
      are_totals_off_the_calendar(grid, times, rules);
  const int64_t whole =
      last_bucket_before(grid, moment_after(as_of, grid.frequency(), rules.timeline.type));
  return are_totals ? grid.slot_of(as_of, Align::kFloor) : whole;
}

int64_t last_finished_bucket(const Grid& grid, std::span<const int64_t> times, const InputEnd& end,
                             const SeriesRules& rules) {
  const int64_t finished =
      std::min(grid.slot_of(end.last_time(), rules.align), last_bucket_before(grid, end.next_time));
  // A step that was inferred is the distance between rows, so then each row is a whole total too.
  const bool are_totals = !rules.frequency || rules.align == Align::kNearest ||
                          are_totals_off_the_calendar(grid, times, rules);
  return are_totals ? std::max(finished, grid.slot_of(times.back(), rules.align)) : finished;
}

bool starts_within_a_bucket(const Grid& grid, std::span<const int64_t> times) {
  const int64_t slot = grid.slot_of(times.front(), Align::kFloor);
  if (grid.slot_of(times.back(), Align::kFloor) == slot) return false;
  const int64_t wait = times.front() - grid.time_of(slot).value_or(times.front());
  int64_t time_in_longer_pauses = 0;
  for (size_t i = 1; i < times.size(); ++i) {
    if (times[i] - times[i - 1] > wait) time_in_longer_pauses += times[i] - times[i - 1];
  }
  // An outage now and then does not make such a pause usual.
  return time_in_longer_pauses <= (times.back() - times.front()) / 10;
}

}  // namespace ainode
