#include "ainode/forecasting/calendar/day_rules.h"

#include <algorithm>
#include <array>

#include "ainode/forecasting/calendar/spacing.h"

namespace ainode {
namespace {

using Unit = Frequency::Unit;
using Days = std::span<const int64_t>;

constexpr Weekdays kSundayToThursday = 0x4f;
// A pay day stays where it is on a weekend, or moves to the working day before or after.
constexpr auto kWeekendMoves = std::to_array<MonthDay>({{},
                                                        {1, kMondayToFriday, true},
                                                        {1, kMondayToFriday, false},
                                                        {1, kSundayToThursday, true},
                                                        {1, kSundayToThursday, false}});
// Fewer days fit some rule by chance.
constexpr int64_t kFewestDays = 5;

// How many of the days are on no slot. It stops counting after `most`.
int64_t count_misses(const Schedule& schedule, Days days, int64_t most = INT64_MAX) {
  int64_t misses = 0;
  for (auto day = days.rbegin(); day != days.rend() && misses <= most; ++day)
    misses += schedule.start_of(schedule.place_at(*day * kDayUs)) == *day * kDayUs ? 0 : 1;
  return misses;
}

// The first of those with the fewest misses.
Anchor best_anchor(const Frequency& frequency, std::span<const Anchor> candidates, Days days) {
  Schedule schedule{frequency};
  Anchor best;
  int64_t fewest = INT64_MAX;
  for (const Anchor& anchor : candidates) {
    schedule.anchor = anchor;
    const int64_t misses = count_misses(schedule, days, fewest);
    if (misses < fewest) best = anchor;
    fewest = std::min(fewest, misses);
    if (fewest == 0) break;
  }
  return best;
}

// A month's last day also counts for the later days that it lacks. Returns the day and its votes.
std::pair<int, int64_t> most_common_date(Days days) {
  std::array<int64_t, 32> votes{};
  for (const int64_t day : days) {
    const CivilTime civil = to_civil(day * kDayUs);
    const int last = civil.day == days_in_month(civil.month) ? 31 : civil.day;
    for (int date = civil.day; date <= last; ++date) ++votes.at(date);
  }
  const auto latest_winner = std::ranges::max_element(votes.rbegin(), votes.rend());
  return {static_cast<int>(votes.rend() - latest_winner) - 1, *latest_winner};
}

// A rule with weekdays must explain two days more than the plain date, and all but a few holidays.
MonthDay fit_month_day(Days days) {
  const auto [date, votes] = most_common_date(days);
  MonthDay best{date};
  int64_t most_misses = std::min(std::ssize(days) - votes - 2, std::ssize(days) / 8);
  if (std::ssize(days) <= kFewestDays || most_misses < 0) return best;
  Schedule schedule{{1, Unit::kMonths}};
  std::vector<MonthDay> rules = usual_month_days(kMondayToFriday);
  std::ranges::copy(usual_month_days(kSundayToThursday), std::back_inserter(rules));
  for (const MonthDay& rule : rules) {
    schedule.anchor.day = rule;
    if (const int64_t misses = count_misses(schedule, days, most_misses); misses <= most_misses) {
      best = rule;
      most_misses = misses - 1;
    }
  }
  return best;
}

// Years of 52 weeks come first. A calendar that has had a 53rd week starts or ends its year on the
// weekday that is nearest to the end of some month, or is the last or the first in a month.
std::vector<Anchor> retail_anchors(const Frequency& frequency, int64_t last_day) {
  const int64_t first_period = 7 * int64_t{frequency.parts[0]};
  const int64_t second_period = 7 * int64_t{frequency.parts[1]};
  std::vector<Anchor> anchors;
  for (const int64_t start :
       {last_day, last_day - first_period, last_day - first_period - second_period})
    anchors.push_back({.origin = floor_mod(start, 91)});
  const auto weekday = static_cast<Weekdays>(1U << weekday_of(last_day));
  for (const int earliest : {-3, -2, -6, -5, 1}) {
    for (int64_t month = 0; month < 12; ++month) anchors.push_back({month, {earliest, weekday}});
  }
  return anchors;
}

// The dates that most months have, if they move off weekends as `move` does. Each is taken out of
// `days`, which keeps the rest.
std::vector<int> take_usual_dates(std::vector<int64_t>& days, MonthDay move) {
  constexpr size_t kMostParts = 6;
  const int64_t first_day = days.front();
  const int64_t last_day = days.back();
  std::array<std::vector<int64_t>, 32> due;
  for (int64_t month = to_civil(first_day * kDayUs).month - 1; first_day_of(month) <= last_day + 3;
       ++month) {
    for (move.day = 1; move.day <= 31; ++move.day) {
      if (const int64_t day = move.in(month); day >= first_day && day <= last_day)
        due.at(move.day).push_back(day);
    }
  }
  const auto hits = [&](const std::vector<int64_t>& dates) {
    return std::ranges::count_if(
        dates, [&](int64_t day) { return std::ranges::binary_search(days, day); });
  };
  std::vector<int> dates;
  while (dates.size() < kMostParts) {
    const auto best = std::ranges::max_element(due.rbegin(), due.rend(), {}, hits);
    if (hits(*best) < std::clamp<int64_t>(std::ssize(*best), 2, 3) ||
        5 * hits(*best) < 3 * std::ssize(*best))
      break;
    dates.push_back(static_cast<int>(due.rend() - best) - 1);
    std::erase_if(days, [&](int64_t day) { return std::ranges::binary_search(*best, day); });
  }
  std::ranges::sort(dates);
  return dates;
}

bool fits_exactly(const Frequency& frequency, Days days) {
  return count_misses({frequency, fit_day_rule(days, frequency)}, days, 0) == 0;
}

// The first and third Fridays are the Fridays from the 1st and from the 15th on.
std::optional<Frequency> on_two_weekdays_a_month(Days days) {
  for (const int first : {1, 8}) {
    Frequency frequency{.unit = Unit::kMonthParts, .parts = {first, first + 14}};
    if (days.back() - days.front() > 180 && fits_exactly(frequency, days)) return frequency;
  }
  return std::nullopt;
}

std::optional<Frequency> in_month_parts(Days days) {
  // Every other Friday stays near two dates for months, so one weekday has to fit exactly.
  if (most_common_remainder(days, 7).share == 1) return on_two_weekdays_a_month(days);
  days = {std::ranges::lower_bound(days, days.back() - 365), days.end()};
  std::optional<Frequency> best;
  int64_t most_misses = std::ssize(days) / 10;
  for (const MonthDay& move : kWeekendMoves) {
    std::vector<int64_t> rest(days.begin(), days.end());
    std::vector<int> dates = take_usual_dates(rest, move);
    if (dates.size() < 2 || dates[dates.size() - 2] >= 28 || std::ssize(rest) > most_misses)
      continue;
    best = {.unit = Unit::kMonthParts, .parts = std::move(dates)};
    most_misses = std::ssize(rest) - 1;
  }
  return best;
}

std::optional<Frequency> in_retail_periods(Days days) {
  // The first Mondays of months are four or five weeks apart too.
  if (most_common_remainder(days, 7).share < 1 || fits_exactly({1, Unit::kMonths}, days))
    return std::nullopt;
  for (const Frequency& retail : Frequency::retail_calendars()) {
    if (fits_exactly(retail, days)) return retail;
  }
  return std::nullopt;
}

}  // namespace

Anchor fit_day_rule(Days days, const Frequency& frequency) {
  if (frequency.unit == Unit::kMonths) return {.day = fit_month_day(days)};
  std::vector<Anchor> candidates;
  if (frequency.unit == Unit::kRetailPeriods) {
    candidates = retail_anchors(frequency, days.back());
  } else if (frequency.unit == Unit::kMonthParts) {
    for (const MonthDay& move : kWeekendMoves) candidates.push_back({.day = move});
    candidates.push_back({.day = {1, static_cast<Weekdays>(1U << weekday_of(days.back()))}});
  } else {
    const bool is_last_part_short =
        2 * (365 % frequency.count) < frequency.count && 365 % frequency.count > 0;
    const bool cross_a_year = year_of(days.front() * kDayUs) < year_of(days.back() * kDayUs);
    candidates = {{.has_long_last_part = is_last_part_short && cross_a_year}, {}};
  }
  return best_anchor(frequency, candidates, days);
}

std::optional<Frequency> infer_uneven_step(Days days) {
  if (std::ssize(days) < kFewestDays) return std::nullopt;
  const std::vector<int64_t> distances = distances_of(days);
  const Mode usual = mode_of(distances);
  const auto is_multiple = [&](int64_t distance) { return distance % usual.value == 0; };
  if (usual.value == 0 || (usual.value > 1 && std::ranges::all_of(distances, is_multiple)))
    return std::nullopt;
  if (usual.value >= 5 && usual.value <= 30 && usual.share > 0.5) {
    if (Frequency parts{usual.value, Unit::kYearParts}; fits_exactly(parts, days)) return parts;
  }
  const int64_t median = percentile_of(distances, 0.5);
  const int64_t mean = (days.back() - days.front()) / std::ssize(distances);
  if (mean < 24) return in_month_parts(days);
  return median >= 28 && median <= 35 && std::ssize(days) > kFewestDays ? in_retail_periods(days)
                                                                        : std::nullopt;
}

}  // namespace ainode
