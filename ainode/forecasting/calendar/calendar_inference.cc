#include "ainode/forecasting/calendar/calendar_inference.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "ainode/common/base/text.h"
#include "ainode/forecasting/calendar/closed_times.h"
#include "ainode/forecasting/calendar/day_rules.h"
#include "ainode/forecasting/calendar/name_ranges.h"
#include "ainode/forecasting/calendar/spacing.h"
#include "ainode/forecasting/calendar/step_change.h"
#include "ainode/forecasting/calendar/step_inference.h"

namespace ainode {
namespace {

using Unit = Frequency::Unit;
using Times = std::span<const int64_t>;

// Ascending and distinct, though the wall clock goes back.
std::vector<int64_t> latest_on_wall_clock(Times times, size_t count, const Zone& zone) {
  std::vector<int64_t> local;
  for (const int64_t time : times.last(std::min(times.size(), count))) {
    if (const int64_t wall = zone.to_local(time); local.empty() || wall > local.back())
      local.push_back(wall);
  }
  return local;
}

std::optional<Frequency> infer_step(Times times, const Timeline& timeline) {
  if (timeline.type != TimeType::kInteger &&
      (times.back() - times.front()) / std::ssize(times) >= 3 * kDayUs) {
    std::vector<int64_t> days = latest_on_wall_clock(times, 192, timeline.zone);
    for (int64_t& day : days) day = floor_div(day, kDayUs);
    if (auto step = infer_uneven_step(days)) return step;
  }
  return infer_frequency(times, timeline);
}

std::string doubt_note(const std::string& what, const Frequency& if_closed) {
  return formatted("there has never been a row {}, so if that time is closed, give freq => '{}'",
                   what, format_frequency(if_closed, TimeType::kTimestamp));
}

// For rows that come at a few fixed times of each day, as at 08:00 and 17:00: the longest step that
// has all those times. No one distance shows it, and in elapsed time a clock change hides it.
std::optional<int64_t> step_of_fixed_times(Times times, const Zone& zone) {
  const std::vector<int64_t> distances =
      distances_of(times.last(std::min<size_t>(times.size(), 64)));
  if (mode_of(distances).share >= 0.9 || percentile_of(distances, 0.3) > 12 * kHourUs)
    return std::nullopt;
  const std::vector<int64_t> local = latest_on_wall_clock(times, 512, zone);
  std::map<int64_t, int64_t> counts;
  for (const int64_t time : local) ++counts[floor_mod(time, kDayUs)];
  std::erase_if(counts, [](const auto& each) { return each.second < 3; });
  int64_t step = kDayUs;
  int64_t rows = 0;
  for (const auto& [time_of_day, count] : counts) {
    step = std::gcd(step, time_of_day - counts.begin()->first);
    rows += count;
  }
  return 20 * rows >= 19 * std::ssize(local) && step >= kMinuteUs && step < kDayUs
             ? std::optional(step)
             : std::nullopt;
}

void add_opening_hours(Times times, const Zone& zone, FoundCalendar& calendar) {
  const std::optional<Frequency>& frequency = calendar.frequency;
  FoundHours found;
  // Times that are evenly spaced in UTC have two sets of fixed times, for summer and for winter.
  const auto keeps_to_elapsed_time = [&](int64_t step) {
    return frequency && frequency->unit == Unit::kTicks && frequency->count > step &&
           most_common_remainder(times.last(std::min<size_t>(times.size(), 512)), frequency->count)
                   .share >= 0.95;
  };
  if (const std::optional<int64_t> step = step_of_fixed_times(times, zone);
      step && !keeps_to_elapsed_time(*step))
    found = find_opening_hours(times, zone, *step, 0);
  if (!found.hours && frequency && kDayUs % frequency->step_ticks() == 0) {
    const bool are_business_days = frequency->unit == Unit::kOpenSteps;
    found =
        find_opening_hours(times, zone, frequency->step_ticks(), are_business_days ? kWeekend : 0);
  }
  if (found.hours) calendar.frequency = {1, Unit::kOpenSteps, *found.hours};
  if (found.doubtful_days != 0)
    calendar.notes.push_back(doubt_note("on " + format_weekdays(found.doubtful_days),
                                        {1, Unit::kOpenSteps, found.hours_without_them}));
}

void add_open_months(Times times, const Zone& zone, Frequency& frequency,
                     std::vector<std::string>& notes) {
  if (frequency.step_ticks() > kMonthUs || frequency.unit == Unit::kRetailPeriods) return;
  const FoundMonths found = find_open_months(times, zone, frequency.step_ticks());
  frequency.open_months = found.open;
  if (found.doubtful == 0) return;
  Frequency if_closed = frequency;
  if_closed.open_months &= ~found.doubtful;
  notes.push_back(doubt_note("in " + format_months(found.doubtful), if_closed));
}

// Whether whole days of rows have moved by an hour, as they do at another zone's clock changes.
bool follow_another_zone(Times times, const Zone& zone, const Frequency& frequency) {
  const auto is_an_hour = [](int64_t move) {
    return floor_mod(move, kDayUs) == kHourUs || floor_mod(-move, kDayUs) == kHourUs;
  };
  if (frequency.follows_calendar()) {
    // Daily times show it in a sample too.
    const size_t stride = frequency.step_ticks() == kDayUs && times.size() > 64 ? 8 : 1;
    std::vector<int64_t> local;
    for (size_t age = 0; age < std::min(times.size(), 32 * stride); age += stride)
      local.push_back(zone.to_local(times[times.size() - 1 - age]));
    std::ranges::reverse(local);
    const std::vector<int64_t> distances = distances_of(local);
    const int64_t moves = std::ranges::count_if(distances, is_an_hour);
    const int64_t stays =
        std::ranges::count_if(distances, [](int64_t each) { return each % kDayUs == 0; });
    return moves > 0 && moves + stays == std::ssize(distances) &&
           moves <= 2 + (local.back() - local.front()) / (5 * kMonthUs);
  }
  if (frequency.unit != Unit::kOpenSteps) return false;
  // An opening after a pause and a closing before one that both differ so from the week before.
  const std::vector<int64_t> local =
      latest_on_wall_clock(times, 26 * frequency.hours.steps_per_week(), zone);
  std::vector<int64_t> edges;
  for (size_t i = 1; i < local.size(); ++i) {
    if (local[i] - local[i - 1] > 4 * kHourUs) edges.insert(edges.end(), {local[i - 1], local[i]});
  }
  for (const int64_t move : {-kHourUs, kHourUs}) {
    const auto has_moved = [&](int64_t edge) {
      return std::ranges::binary_search(edges, edge - kWeekUs + move) &&
             !std::ranges::binary_search(edges, edge - kWeekUs);
    };
    if (!std::ranges::search_n(edges, 4, true, {}, has_moved).empty()) return true;
  }
  return false;
}

FoundCalendar infer_in_own_times(Times times, const Timeline& timeline, bool finds_closed_times) {
  // Most series have one short distance throughout, which leaves nothing more to find.
  if (const int64_t first = times[1] - times[0];
      first < 24 * kDayUs && are_evenly_spaced(times, first) &&
      (timeline.zone.changes().empty() || first < 20 * kHourUs)) {
    return {infer_frequency(times, timeline)};
  }
  FoundCalendar found{infer_step(times, timeline)};
  if (const std::optional<StepChange> change = find_step_change(times)) {
    const std::optional<Frequency> recent = infer_step(times.subspan(change->first), timeline);
    // A few rows far apart may be the old step with gaps.
    if (recent && !are_alike(recent->step_ticks(), change->former_distance)) {
      times = times.subspan(change->first);
      found = {recent, times.front()};
    }
  }
  if (timeline.type == TimeType::kInteger) return found;
  if (finds_closed_times) add_opening_hours(times, timeline.zone, found);
  if (!found.frequency) return found;
  if (finds_closed_times) add_open_months(times, timeline.zone, *found.frequency, found.notes);
  if (timeline.type == TimeType::kTimestampTz &&
      follow_another_zone(times, timeline.zone, *found.frequency)) {
    found.notes.emplace_back(
        "the times move by an hour as another zone's clocks do, so give that zone as timezone");
  }
  return found;
}

FoundCalendar infer_in_digits(Times numbers, DateDigits digits, bool finds_closed_times) {
  std::vector<int64_t> times(numbers.begin(), numbers.end());
  for (int64_t& time : times) time = time_of_digits(time, digits);
  FoundCalendar found = infer_in_own_times(times, {time_type_of(digits)}, finds_closed_times);
  if (!found.frequency) return {};
  // Weeks that restart each year are not evenly spaced, even before the rows show it.
  if (digits == DateDigits::kYearWeek) found.frequency = {7, Unit::kYearParts};
  found.frequency->digits = digits;
  if (found.since) found.since = digits_of_time(*found.since, digits);
  const bool is_one_year =
      digits < DateDigits::kDay && numbers.front() / 100 == numbers.back() / 100;
  const std::string_view other = digits == DateDigits::kMonth ? "'1 week' for yyyyww or " : "";
  found.notes.push_back(
      formatted("the times are read as {}{}", name_of(digits),
                is_one_year ? formatted(", so give freq {}'1' for plain integers", other) : ""));
  return found;
}

// The highest period of a year, if the numbers are years followed by periods of up to three digits
// that start afresh each year, as in 20244, 20251. Otherwise 0.
int64_t last_period_of_years(Times numbers) {
  int64_t factor = numbers.front() >= 100'000 ? 100 : 10;
  if (numbers.front() >= 1'000'000) factor = 1000;
  if (numbers.front() < 1900 * factor || numbers.back() >= 2101 * factor) return 0;
  const int64_t last =
      std::ranges::max(numbers, {}, [&](int64_t number) { return number % factor; }) % factor;
  const auto starts_a_year = [&](int64_t before, int64_t after) {
    return after / factor == before / factor + 1 &&
           before % factor >= std::max<int64_t>(last - 2, 2) && after % factor <= 1;
  };
  return last <= (factor == 10 ? 4 : 54) &&
                 std::ranges::adjacent_find(numbers, starts_a_year) != numbers.end()
             ? last
             : 0;
}

FoundCalendar infer_in_integers(Times numbers, bool finds_closed_times) {
  using enum DateDigits;
  DateDigits digits = find_date_digits(numbers);
  // The days of 2020 would pass for the weeks up to 31 of the years 2001 to 2012.
  if (digits == kIsoWeek && numbers.front() / 100 != numbers.back() / 100 &&
      all_spell_dates(numbers, kDaySince2000))
    digits = kDaySince2000;
  // Thirteen periods of four weeks would pass for the first thirteen weeks, and 2025012 for a day.
  const int64_t periods = last_period_of_years(numbers);
  if (periods == 13 || (periods > 0 && (digits == kNone || digits == kDayOfYear))) {
    return {
        .notes = {formatted("the times look like years with periods up to {}, which are neither "
                            "yyyymm nor yyyyww; cast them to dates, or number them in a row",
                            periods)}};
  }
  if (digits != kNone && !look_like_a_counter(numbers, digits))
    return infer_in_digits(numbers, digits, finds_closed_times);
  if (look_like_dates_out_of_order(numbers)) {
    return {.notes = {"the times look like dates with the year last or cut short, which need not "
                      "be in order; cast them to dates, or for a file give a --date-format such as "
                      "'%d%m%Y'"}};
  }
  FoundCalendar found = infer_in_own_times(numbers, {TimeType::kInteger}, finds_closed_times);
  if (digits != kNone) {
    found.notes.push_back(
        formatted("the times are read as plain integers, so give a freq such as '1 day' for {}",
                  name_of(digits)));
  }
  return found;
}

}  // namespace

FoundCalendar infer_calendar(Times times, const Timeline& timeline, bool finds_closed_times) {
  return timeline.type == TimeType::kInteger
             ? infer_in_integers(times, finds_closed_times)
             : infer_in_own_times(times, timeline, finds_closed_times);
}

std::optional<Frequency> with_date_digits(Frequency frequency, Times times) {
  using enum DateDigits;
  const bool is_weekly = frequency.unit == Unit::kTicks && frequency.count % kWeekUs == 0;
  const bool has_year_weeks = frequency.unit == Unit::kYearParts && frequency.count == 7;
  DateDigits first = frequency.follows_calendar() ? kDay : kHour;
  if (is_weekly || has_year_weeks) first = is_weekly ? kIsoWeek : kYearWeek;
  frequency.digits = frequency.unit == Unit::kMonths && all_spell_dates(times, kMonth)
                         ? kMonth
                         : find_date_digits(times, first);
  if (frequency.digits == kNone || (!frequency.follows_calendar() &&
                                    frequency.step_ticks() % resolution_of(frequency.digits) != 0))
    return std::nullopt;
  if (frequency.digits == kYearWeek && frequency.step_ticks() != kWeekUs) return std::nullopt;
  if (frequency.digits == kYearWeek)
    return Frequency{.count = 7, .unit = Unit::kYearParts, .digits = kYearWeek};
  return frequency;
}

}  // namespace ainode
