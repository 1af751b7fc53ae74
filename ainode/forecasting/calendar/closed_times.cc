#include "ainode/forecasting/calendar/closed_times.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "ainode/forecasting/calendar/grid_fit.h"

// A cycle, such as a week, is divided into cells, such as its hours. A cell is closed if it has
// been without a row more often than the series' usual share of missing rows can explain.
namespace ainode {
namespace {

constexpr int64_t kLatestWeeks = 26;
// How often a series that is never closed may be taken for one that is.
constexpr double kChanceOfError = 0.002;

// The cells that have a row, counted from the start of some cycle; descending and distinct.
using Visits = std::vector<int64_t>;

struct Tally {
  // How often the cell came round, and how often it had a row.
  int64_t passes = 0;
  int64_t rows = 0;
  int64_t passes_since_row = 0;
  int64_t rows_in_last_two = 0;
  int64_t rows_in_last_four = 0;

  // How many passes speak for its being closed. Fewer count if it has ever been open.
  int64_t misses() const {
    if (rows == 0) return passes;
    const bool is_exception = 12 * rows <= passes && rows_in_last_two < 2;
    return std::max(is_exception ? passes / 2 : 0,
                    passes_since_row >= 4 ? passes_since_row - 2 : 0);
  }
};

std::vector<Tally> tally_cells(const Visits& visits, int64_t cells) {
  std::vector<Tally> tallies(cells);
  const int64_t length = visits.front() - visits.back() + 1;
  for (int64_t i = 0; i < cells; ++i)
    tallies[floor_mod(visits.back() + i, cells)].passes =
        length / cells + (i < length % cells ? 1 : 0);
  for (const int64_t visit : visits) {
    Tally& tally = tallies[floor_mod(visit, cells)];
    const int64_t age = (visits.front() - visit) / cells;
    if (tally.rows++ == 0) tally.passes_since_row = age;
    tally.rows_in_last_two += age < 2 ? 1 : 0;
    tally.rows_in_last_four += age < 4 ? 1 : 0;
  }
  return tallies;
}

// Judges cells by how seldom the open ones lack a row.
class Judge {
 public:
  // `is_suspect` names the cells that are no guide to that.
  Judge(std::span<const Tally> tallies, const auto& is_suspect)
      : cells_(static_cast<double>(tallies.size())) {
    double passes = 1;
    double missing = 0.5;
    for (size_t cell = 0; cell < tallies.size(); ++cell) {
      if (tallies[cell].misses() >= 3 || is_suspect(cell)) continue;
      passes += static_cast<double>(tallies[cell].passes);
      missing += static_cast<double>(tallies[cell].passes - tallies[cell].rows);
    }
    missing_share_ = missing / passes;
  }

  // For cells that have lately had no rows: the others may have had few of late too.
  Judge of_late(std::span<const Tally> tallies) const {
    double passes = 0;
    double rows = 0;
    for (const Tally& tally : tallies) {
      passes += tally.misses() == 0 ? static_cast<double>(std::min<int64_t>(tally.passes, 4)) : 0;
      rows += tally.misses() == 0 ? static_cast<double>(tally.rows_in_last_four) : 0;
    }
    Judge judge = *this;
    judge.missing_share_ = std::max(missing_share_, passes > 0 ? 1 - rows / passes : 1);
    return judge;
  }

  double missing_share() const { return missing_share_; }
  // Whether a cell that has been missed so often may be closed, if others bear it out.
  bool is_odd(int64_t misses) const { return misses >= 2 && chance_of(misses) < 0.02; }
  // `misses` are those of the cell and of the odd ones like it.
  bool is_closed(int64_t misses) const {
    return missing_share_ < 0.6 && chance_of(misses) * cells_ < kChanceOfError;
  }

 private:
  double chance_of(int64_t misses) const { return std::pow(missing_share_, misses); }

  double cells_;
  double missing_share_ = 0;
};

// For each cell, the sum over the unbroken run of positive `misses` that it is in.
std::vector<int64_t> sum_runs(std::span<const int64_t> misses) {
  const size_t count = misses.size();
  const size_t start = std::ranges::find(misses, 0) - misses.begin();
  std::vector<int64_t> sums(count);
  for (size_t i = start; i < start + count; ++i) {
    const size_t first = i;
    int64_t sum = 0;
    for (; i < start + count && misses[i % count] > 0; ++i) sum += misses[i % count];
    for (size_t cell = first; cell < i; ++cell) sums[cell % count] = sum;
  }
  return sums;
}

// The cells that are odd on their own, and closed together with their neighbours and with the cells
// a multiple of `stride` away. `misses` is 0 for those that need no verdict.
std::vector<bool> find_closed_cells(std::vector<int64_t> misses, size_t stride,
                                    const Judge& judge) {
  std::vector<int64_t> columns(stride);
  for (size_t cell = 0; cell < misses.size(); ++cell) {
    if (misses[cell] > 0 && !judge.is_odd(misses[cell])) misses[cell] = 0;
    columns[cell % stride] += misses[cell];
  }
  const std::vector<int64_t> runs = sum_runs(misses);
  std::vector<bool> closed(misses.size());
  for (size_t cell = 0; cell < misses.size(); ++cell)
    closed[cell] =
        misses[cell] > 0 && judge.is_closed(runs[cell] + columns[cell % stride] - misses[cell]);
  return closed;
}

// A cell that has only lately been without rows gets no support from those that never had one.
std::vector<bool> find_closed_cells(std::span<const Tally> tallies, std::span<const int64_t> misses,
                                    size_t stride, const Judge& judge) {
  std::vector<int64_t> never(misses.size());
  std::vector<int64_t> lately(misses.size());
  for (size_t cell = 0; cell < misses.size(); ++cell)
    (tallies[cell].rows == 0 ? never : lately)[cell] = misses[cell];
  std::vector<bool> closed = find_closed_cells(never, stride, judge);
  const std::vector<bool> newly_closed = find_closed_cells(lately, stride, judge.of_late(tallies));
  for (size_t cell = 0; cell < closed.size(); ++cell)
    closed[cell] = closed[cell] || newly_closed[cell];
  return closed;
}

// Works out the opening hours of one series.
class WeekFinder {
 public:
  WeekFinder(std::span<const int64_t> times, const Zone& zone, int64_t step)
      : step_(step),
        cell_us_(kMinuteUs % step == 0 ? kMinuteUs : step),
        per_day_(kDayUs / cell_us_) {
    std::vector<int64_t> latest;
    for (const int64_t time : times.last(std::min<size_t>(times.size(), 64)))
      latest.push_back(zone.to_local(time));
    std::ranges::sort(latest);
    phase_ = floor_mod(fit_to_readings(latest, {step}, {}).wall_time_of(0), step);
    const int64_t per_week = 7 * per_day_;
    int64_t skipped = 0;
    for (const int64_t time : std::views::reverse(times)) {
      const int64_t start = floor_div(zone.to_local(time) - phase_ + (step - 1) / 2, step) * step;
      const int64_t cell = floor_div(start - kFirstMondayUs, cell_us_);
      // A long outage says nothing about any one time of the week. One week of it stays, so that
      // a few scattered rows do not look like a series that misses nothing.
      const int64_t pause = visits_.empty() ? 1 : visits_.back() - cell - skipped;
      if (pause > 2 * per_week) skipped += ((pause - 1) / per_week - 1) * per_week;
      if (!visits_.empty() && visits_.front() - cell - skipped >= kLatestWeeks * per_week) break;
      if (pause > 0) visits_.push_back(cell + skipped);
    }
  }

  FoundHours find(Weekdays known_closed) {
    Visits days;
    for (const int64_t visit : visits_) {
      if (days.empty() || days.back() != floor_div(visit, per_day_))
        days.push_back(floor_div(visit, per_day_));
    }
    closed_.assign(7 * per_day_, false);
    std::vector<Tally> tallies;
    if (per_day_ > 1) tallies = tally_cells(visits_, 7 * per_day_);
    const bool closes_at_night = per_day_ > 1 && close_times_of_day(tallies, std::ssize(days));
    const Weekdays doubtful = close_weekdays(days, known_closed, closes_at_night);
    if (per_day_ > 1) close_single_times(tallies);

    FoundHours found{.hours = open_steps(0)};
    if (doubtful == 0) return found;
    if (const std::optional<OpeningHours> without = open_steps(doubtful)) {
      found.doubtful_days = doubtful;
      found.hours_without_them = *without;
    }
    return found;
  }

 private:
  // Closes the times of day that no day has had, which takes only a few days to see.
  bool close_times_of_day(std::span<const Tally> tallies, int64_t days) {
    std::vector<int64_t> misses(per_day_, days - 1);
    Weekdays seen = 0;
    for (size_t cell = 0; cell < tallies.size(); ++cell) {
      if (tallies[cell].rows == 0) continue;
      misses[cell % per_day_] = 0;
      seen |= 1U << (cell / per_day_);
    }
    const Judge judge(tallies, [&](size_t cell) {
      return misses[cell % per_day_] > 0 ||
             !has_member(seen, static_cast<int64_t>(cell) / per_day_);
    });
    const std::vector<bool> closed = find_closed_cells(misses, per_day_, judge);
    for (size_t cell = 0; cell < closed_.size(); ++cell) closed_[cell] = closed[cell % per_day_];
    return std::ranges::count(closed, true) > 0;
  }

  // Returns the weekdays that are in doubt.
  Weekdays close_weekdays(const Visits& days, Weekdays known_closed, bool closes_at_night) {
    const std::vector<Tally> tallies = tally_cells(days, 7);
    const Judge judge(tallies, [&](size_t day) { return tallies[day].rows == 0; });
    std::vector<int64_t> misses(7);
    Weekdays unvisited = 0;
    for (unsigned day = 0; day < 7; ++day) {
      const Tally& tally = tallies[day];
      if (tally.rows == 0 && tally.passes > 0) unvisited |= 1U << day;
      // A closed weekend is likely from the start.
      misses[day] = tally.misses() + (tally.misses() >= 2 && has_member(kWeekend, day) ? 1 : 0);
    }
    const std::vector<bool> closed = find_closed_cells(tallies, misses, 7, judge);
    const bool is_dense = judge.missing_share() < 0.2;
    // A handful of rows may share their weekdays by chance.
    const bool has_enough_days = std::ssize(days) >= (is_dense ? 8 : 24);
    if (closes_at_night && is_dense) known_closed |= unvisited & kWeekend;
    for (int64_t day = 0; day < 7; ++day) {
      if (!(closed[day] && has_enough_days) && !has_member(known_closed, day)) continue;
      std::fill_n(closed_.begin() + day * per_day_, per_day_, true);
      unvisited &= ~(1U << day);
    }
    return is_dense ? unvisited : 0;
  }

  // Closes what is left, such as Saturday afternoon.
  void close_single_times(std::span<const Tally> tallies) {
    const Judge judge(tallies, [&](size_t cell) { return closed_[cell]; });
    std::vector<int64_t> misses(tallies.size());
    for (size_t cell = 0; cell < misses.size(); ++cell)
      misses[cell] = closed_[cell] ? 0 : tallies[cell].misses();
    const std::vector<bool> closed = find_closed_cells(tallies, misses, per_day_, judge);
    int64_t quiet = 0;
    for (size_t cell = 0; cell < misses.size(); ++cell) {
      const Tally& tally = tallies[cell];
      const bool is_quiet =
          tally.passes >= 4 && 2 * tally.rows < tally.passes && tally.rows_in_last_two < 2;
      quiet += is_quiet && !closed_[cell] && !closed[cell] ? 1 : 0;
    }
    // Where many times seldom have a row, as in a quiet night, some have none without being closed.
    if (2 * quiet > std::ranges::count(closed, true)) return;
    for (size_t cell = 0; cell < misses.size(); ++cell)
      closed_[cell] = closed_[cell] || closed[cell];
  }

  // Nothing if all steps are open, or none.
  std::optional<OpeningHours> open_steps(Weekdays also_closed) const {
    // The anchor has the rest of the phase.
    const int64_t phase = per_day_ > 1 && cell_us_ == step_ ? phase_ - phase_ % kSecondUs : 0;
    std::vector<OpeningHours::Span> spans;
    bool was_open = false;
    int64_t open = 0;
    for (int64_t cell = 0; cell < 7 * per_day_; ++cell) {
      const bool is_open = !closed_[cell] && !has_member(also_closed, cell / per_day_);
      if (is_open && (!was_open || cell % per_day_ == 0))
        spans.push_back({cell * cell_us_ + phase, 0});
      if (is_open) spans.back().steps += cell_us_ / step_;
      open += is_open ? 1 : 0;
      was_open = is_open;
    }
    if (open == 0 || open == 7 * per_day_) return std::nullopt;
    return OpeningHours(step_, std::move(spans));
  }

  const int64_t step_;
  // Shorter steps are judged by the minute.
  const int64_t cell_us_;
  const int64_t per_day_;
  int64_t phase_ = 0;
  Visits visits_;
  // For each cell of the week.
  std::vector<bool> closed_;
};

// Whether a pause of the last two weeks is long, or was there on the days or in the weeks before
// too. Without one nothing is closed, which spares a series with a few gaps the whole search.
bool has_a_recurring_pause(std::span<const int64_t> times, int64_t step) {
  const auto is_empty = [&](int64_t time) {
    return *std::ranges::lower_bound(times, time - step / 2) >= time + step / 2;
  };
  for (size_t i = times.size() - 1; i > 0 && times[i] > times.back() - 2 * kWeekUs; --i) {
    const int64_t pause = times[i] - times[i - 1];
    if (2 * pause < 3 * step) continue;
    const int64_t middle = times[i - 1] + (pause + step / 2) / step / 2 * step;
    const auto recurs = [&](int64_t cycle) {
      return middle - cycle > times.front() && is_empty(middle - cycle) &&
             is_empty(middle - 2 * cycle);
    };
    if (pause >= 12 * kHourUs || recurs(kDayUs) || recurs(kWeekUs)) return true;
  }
  return false;
}

}  // namespace

FoundHours find_opening_hours(std::span<const int64_t> times, const Zone& zone, int64_t step_us,
                              Weekdays known_closed) {
  const std::span<const int64_t> latest(
      std::ranges::upper_bound(times, times.back() - kLatestWeeks * kWeekUs), times.end());
  const int64_t steps = (latest.back() - latest.front() + step_us / 2) / step_us + 1;
  const int64_t span = times.back() - times.front();
  // One missing day puts a short series in doubt. A longer one needs a miss in four weeks.
  const int64_t fewest_missing = std::clamp<int64_t>(span / kWeekUs, 1, 4);
  // Otherwise the latest rows are those after a long pause, and earlier ones have to tell.
  const bool are_enough = 2 * steps * step_us > std::min(span, kLatestWeeks * kWeekUs);
  const bool fits_cells =
      kMinuteUs % step_us == 0 || (step_us > kMinuteUs && step_us % kSecondUs == 0);
  if (!fits_cells || span < kDayUs || (are_enough && steps - std::ssize(latest) < fewest_missing))
    return {};
  if (step_us < kDayUs && are_enough && !has_a_recurring_pause(times, step_us)) return {};
  return WeekFinder(times, zone, step_us).find(known_closed);
}

FoundMonths find_open_months(std::span<const int64_t> times, const Zone& zone, int64_t step_us) {
  constexpr int64_t kLatestMonths = 120;
  // Half a step would move the readings of a month's last day, so this allows for jitter only.
  const int64_t margin = std::min(step_us, kHourUs) / 2;
  const auto month_of = [&](int64_t time) { return to_civil(zone.to_local(time) + margin).month; };
  if (times.back() - times.front() < 11 * kMonthUs) return {};
  Visits months;
  for (auto end = times.end();
       end != times.begin() &&
       (months.empty() || months.front() - months.back() < kLatestMonths);) {
    months.push_back(month_of(*--end));
    end = std::lower_bound(times.begin(), end, zone.to_utc(from_civil({months.back()}) - margin));
  }
  if (months.front() - months.back() < std::ssize(months)) return {};

  const std::vector<Tally> tallies = tally_cells(months, 12);
  const Judge judge(tallies, [&](size_t month) { return tallies[month].rows == 0; });
  std::vector<int64_t> misses(12);
  std::ranges::transform(tallies, misses.begin(),
                         [](const Tally& tally) { return tally.rows == 0 ? tally.passes : 0; });
  const std::vector<bool> closed = find_closed_cells(misses, 12, judge);
  FoundMonths found;
  for (unsigned month = 0; month < 12; ++month) {
    if (closed[month]) found.open &= ~(1U << month);
    if (!closed[month] && misses[month] > 0) found.doubtful |= 1U << month;
  }
  // Among monthly rows, one absent month is nothing unusual.
  const bool is_next =
      has_member(found.doubtful, floor_mod(months.front() + 1, 12)) &&
      (step_us <= kWeekUs || has_member(found.doubtful, floor_mod(months.front() + 2, 12)));
  // A row or two with a mistyped year are no second season.
  const bool has_a_season =
      times.size() > 3 && times.back() - times[times.size() - 4] < 4 * kMonthUs;
  if (!is_next || !has_a_season || judge.missing_share() > 0.2) found.doubtful = 0;
  return found;
}

}  // namespace ainode
