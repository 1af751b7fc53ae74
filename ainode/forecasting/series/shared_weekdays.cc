#include "ainode/forecasting/series/shared_weekdays.h"

#include <algorithm>
#include <array>
#include <bit>

#include "ainode/forecasting/calendar/grid_fit.h"

namespace ainode {
namespace {

constexpr int64_t kRecentWeeks = 8;

// Ascending and distinct. Empty unless each usable time is the start of a day.
std::vector<int64_t> slots_of(std::span<const int64_t> times, const Grid& days) {
  std::vector<int64_t> slots;
  for (const int64_t time : times) {
    if (!is_usable_time(time, days.time_type())) continue;
    if (!days.is_on_a_slot(time)) return {};
    slots.push_back(days.slot_of(time, Align::kFloor));
  }
  std::ranges::sort(slots);
  slots.erase(std::ranges::unique(slots).begin(), slots.end());
  return slots;
}

// Those that have a row in at least `fewest_weeks` of the recent ones.
Weekdays open_weekdays(std::span<const int64_t> slots, const Grid& days, int64_t fewest_weeks) {
  std::array<int64_t, 7> counts{};
  for (auto slot = slots.rbegin(); slot != slots.rend() && slots.back() - *slot < 7 * kRecentWeeks;
       ++slot)
    ++counts.at(weekday_of(days.day_of(*slot)));
  Weekdays open = 0;
  for (size_t day = 0; day < counts.size(); ++day)
    open |= counts[day] >= fewest_weeks ? 1 << day : 0;
  return open;
}

void add_zero(Series& series, int64_t time) {
  series.times.push_back(time);
  if (series.targets.empty()) series.values.push_back(0);
  for (std::vector<double>& target : series.targets) target.push_back(0);
  for (Covariate& covariate : series.covariates)
    covariate.is_categorical() ? covariate.codes.push_back(-1) : covariate.numbers.push_back(NAN);
}

// Of the rows that have a value, and not those of a covariate's future.
std::vector<int64_t> times_with_a_value(const Series& series) {
  const std::vector<double>& values = series.targets.empty() ? series.values : series.targets[0];
  std::vector<int64_t> times;
  for (size_t row = 0; row < std::min(values.size(), series.times.size()); ++row) {
    if (is_present(values[row])) times.push_back(series.times[row]);
  }
  return times;
}

}  // namespace

Weekdays add_closed_weekdays(Series& series, const SeriesRules& rules) {
  const Frequency day{kDayUs};
  if (!rules.shares_end || !rules.input_end || rules.is_raw || rules.is_counter ||
      rules.timeline.type == TimeType::kInteger || rules.frequency.value_or(day) != day)
    return 0;
  const Grid days = calendar_grid(rules.input_end->last_time(), day, rules.timeline);
  const std::vector<int64_t> latest = slots_of(rules.input_end->times, days);
  const Weekdays shared = open_weekdays(latest, days, 3);
  if (std::popcount(shared) < 2) return 0;
  const std::vector<int64_t> own = slots_of(times_with_a_value(series), days);
  // It has to be a daily series, and old enough to show its week.
  if (own.size() < 8 || own.back() - own.front() > 2 * std::ssize(own)) return 0;
  const Weekdays closed = shared & ~open_weekdays(own, days, 1);

  const std::vector<int64_t> with_a_row = slots_of(series.times, days);
  for (int64_t slot = own.front(); closed != 0 && slot <= latest.back(); ++slot) {
    const int64_t weekday = weekday_of(days.day_of(slot));
    // The next day on which it is open has no value, so it may have ended.
    if (slot > own.back() && has_member(shared & ~closed, weekday)) break;
    const std::optional<int64_t> time = days.time_of(slot);
    if (time && has_member(closed, weekday) && !std::ranges::binary_search(with_a_row, slot))
      add_zero(series, *time);
  }
  return closed;
}

}  // namespace ainode
