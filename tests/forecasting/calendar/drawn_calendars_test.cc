// Draws calendars and drops some of their rows. The times that are forecast must be the calendar's
// next ones. The calendars are written out day by day here, with none of the product's arithmetic.

#include <gmock/gmock.h>

#include <chrono>
#include <functional>
#include <random>
#include <set>

#include "ainode/forecasting/calendar/closed_times.h"
#include "ainode/forecasting/calendar/step_inference.h"
#include "ainode/forecasting/calendar/time_text.h"
#include "ainode/forecasting/series/history.h"

namespace ainode::test {
namespace {

namespace chrono = std::chrono;
using Day = chrono::sys_days;
using IsOpen = std::function<bool(Day)>;

constexpr int64_t kNextSteps = 40;

chrono::year_month_day date_of(Day day) { return day; }
unsigned monday_first(Day day) { return chrono::weekday(day).iso_encoding() - 1; }
bool is_weekend(Day day) { return monday_first(day) >= 5; }

// Whether one of the dates is paid on this day. `move` is the way off a weekend: -1, 1, or 0.
bool is_pay_day(Day day, const std::vector<unsigned>& dates, int move) {
  if (move != 0 && is_weekend(day)) return false;
  do {
    const bool is_last = date_of(day + chrono::days(1)).day() == chrono::day(1);
    if (std::ranges::count(dates, is_last ? 31 : static_cast<unsigned>(date_of(day).day())) > 0)
      return true;
    day -= chrono::days(move);
  } while (move != 0 && is_weekend(day));
  return false;
}

class DrawnCalendars : public testing::Test {
 protected:
  int64_t between(int64_t lowest, int64_t highest) {
    return lowest + static_cast<int64_t>(random_() % (highest - lowest + 1));
  }
  template <typename Choice>
  Choice one_of(const std::vector<Choice>& choices) {
    return choices[between(0, std::ssize(choices) - 1)];
  }

  Timeline draw_timeline(TimeType zoneless) {
    const auto name = one_of<std::string>(
        {"", "", "Europe/Berlin", "America/New_York", "Australia/Sydney", "Asia/Kolkata"});
    return name.empty() ? Timeline{zoneless} : Timeline{TimeType::kTimestampTz, Zone::named(name)};
  }
  Day draw_start() { return Day(chrono::days(between(12'000, 20'000))); }
  // As bits from Monday on; at least two days.
  unsigned draw_working_week() {
    return one_of<unsigned>({0x1f, 0x3f, 0x4f, 0x7e, 0x3e, 0x6f, 0x15, 0x60, 0x0f, 0x7b});
  }

  // The midnights of `count` open days, and of kNextSteps more.
  std::vector<int64_t> days_where(const IsOpen& is_open, int64_t count, const Timeline& timeline) {
    std::vector<int64_t> times;
    for (Day day = draw_start(); std::ssize(times) < count + kNextSteps; day += chrono::days(1)) {
      if (is_open(day))
        times.push_back(timeline.zone.to_utc(day.time_since_epoch().count() * kDayUs));
    }
    return times;
  }

  // The last kNextSteps of `times` are the future.
  void expect_next_times(const std::vector<int64_t>& times, const Timeline& timeline,
                         int64_t most_dropped_percent = 8) {
    const int64_t dropped_percent = between(0, most_dropped_percent);
    const auto future = times.end() - kNextSteps;
    Series rows;
    for (auto time = times.begin(); time != future; ++time) {
      if (time + 1 == future || between(1, 100) > dropped_percent) rows.times.push_back(*time);
    }
    rows.values.assign(rows.times.size(), 1);
    SCOPED_TRACE(formatted("{} rows to {}, {}% dropped", rows.times.size(),
                           format_time(rows.times.back(), timeline.type), dropped_percent));

    // The second time, `freq` is what was printed the first time.
    SeriesRules rules{.timeline = timeline};
    for (int turn = 0; turn < 2; ++turn) {
      History history(sort_rows(rows, rules), rules);
      const RegularSeries& series = history.whole();
      SCOPED_TRACE(series.format_step());
      ASSERT_FALSE(series.fault) << (series.fault ? series.fault->what() : "");
      const std::vector<int64_t> found = series.grid().times_of(series.last_slot + 1, kNextSteps);
      const auto [ours, theirs] = std::ranges::mismatch(found, std::span(future, times.end()));
      ASSERT_TRUE(ours == found.end()) << format_time(*ours, timeline.type) << " should be "
                                       << format_time(*theirs, timeline.type);
      ASSERT_EQ(series.value_slots.size(), rows.times.size());
      rules.frequency = parse_frequency(series.format_step(), timeline.type);
    }
  }

 private:
  std::mt19937 random_{1};
};

constexpr int kRounds = 150;

TEST_F(DrawnCalendars, OpeningHours) {
  for (int round = 0; round < kRounds; ++round) {
    const Timeline timeline = draw_timeline(TimeType::kTimestamp);
    const unsigned week = between(0, 4) == 0 ? 0x7f : draw_working_week();
    const auto step = one_of<int64_t>({15, 30, 60, 60, 120});
    // In minutes. Some are open past midnight, and so through a clock change.
    const auto opens = one_of<int64_t>({360, 480, 510, 540, 600, step == 120 ? 420 : 1200});
    const int64_t length = 120 * between(3, 5);
    const bool has_lunch = between(0, 2) == 0;
    const bool has_short_saturday = between(0, 2) == 0;
    const auto is_open = [&](int64_t time) {
      const int64_t minute = timeline.zone.to_local(time) / kMinuteUs - opens;
      const unsigned weekday = monday_first(Day(chrono::days(minute / 1440)));
      const int64_t since_opening = minute % 1440;
      return ((week >> weekday) & 1U) != 0 && since_opening % step == 0 &&
             since_opening < (has_short_saturday && weekday == 5 ? 240 : length) &&
             (!has_lunch || since_opening < 240 ||
              since_opening >= 240 + std::max<int64_t>(step, 60));
    };
    int64_t time = draw_start().time_since_epoch().count() * kDayUs;
    const int64_t end = time + between(6 * int64_t{168}, 30 * int64_t{168}) * kHourUs;
    std::vector<int64_t> times;
    for (int64_t ahead = 0; ahead < kNextSteps; time += 15 * kMinuteUs) {
      if (!is_open(time)) continue;
      times.push_back(time);
      ahead += time >= end ? 1 : 0;
    }
    expect_next_times(times, timeline);
  }
}

TEST_F(DrawnCalendars, WorkingWeeks) {
  for (int round = 0; round < kRounds; ++round) {
    const Timeline timeline = draw_timeline(TimeType::kDate);
    const unsigned week = between(0, 4) == 0 ? 0x7f : draw_working_week();
    const auto is_open = [&](Day day) { return ((week >> monday_first(day)) & 1U) != 0; };
    expect_next_times(days_where(is_open, between(40, 400), timeline), timeline);
  }
}

TEST_F(DrawnCalendars, PayDays) {
  for (int round = 0; round < kRounds; ++round) {
    const Timeline timeline = draw_timeline(TimeType::kDate);
    const auto dates = one_of<std::vector<unsigned>>({{1, 15},
                                                      {1, 16},
                                                      {15, 31},
                                                      {5, 20},
                                                      {10, 25},
                                                      {1, 11, 21},
                                                      {10, 20, 31},
                                                      {1, 8, 15, 22},
                                                      {25},
                                                      {31},
                                                      {1}});
    const auto move = static_cast<int>(between(-1, 1));
    const auto is_open = [&](Day day) { return is_pay_day(day, dates, move); };
    expect_next_times(days_where(is_open, between(30, 60) * std::ssize(dates), timeline), timeline);
  }
}

TEST_F(DrawnCalendars, AWeekdayOfEachMonth) {
  for (int round = 0; round < kRounds; ++round) {
    const Timeline timeline = draw_timeline(TimeType::kDate);
    const int64_t weekday = between(0, 6);
    // The fifth stands for the last.
    const int64_t number = between(1, 5);
    const auto is_open = [&](Day day) {
      if (std::cmp_not_equal(monday_first(day), weekday)) return false;
      return number == 5 ? date_of(day + chrono::weeks(1)).month() != date_of(day).month()
                         : std::cmp_equal(chrono::year_month_weekday(day).index(), number);
    };
    expect_next_times(days_where(is_open, between(30, 80), timeline), timeline);
  }
}

// The year ends on the Saturday nearest to the end of a month, so some years have 53 weeks.
TEST_F(DrawnCalendars, RetailPeriods) {
  for (int round = 0; round < kRounds; ++round) {
    const Timeline timeline = draw_timeline(TimeType::kDate);
    const auto ends = one_of<std::vector<int64_t>>({{0, 4, 8}, {0, 4, 9}, {0, 5, 9}});
    const chrono::month last_month(between(1, 12));
    const chrono::days label(between(0, 1));
    const auto year_end = [&](chrono::year year) {
      const Day latest = Day(year / last_month / chrono::last) + chrono::days(3);
      return latest - (chrono::weekday(latest) - chrono::Saturday);
    };
    const auto is_open = [&](Day labelled) {
      const Day day = labelled - label;
      if (chrono::weekday(day) != chrono::Saturday) return false;
      chrono::year year = date_of(day).year();
      while (year_end(year) > day) --year;
      const int64_t week = (day - year_end(year)).count() / 7;
      return week < 52 && std::ranges::count(ends, week % 13) > 0;
    };
    expect_next_times(days_where(is_open, between(150, 190), timeline), timeline,
                      /*most_dropped_percent=*/4);
  }
}

TEST_F(DrawnCalendars, PartsOfAYear) {
  for (int round = 0; round < kRounds; ++round) {
    const auto length = one_of<int64_t>({7, 8, 10, 16});
    const auto is_open = [&](Day day) {
      return (day - Day(date_of(day).year() / 1 / 1)).count() % length == 0;
    };
    expect_next_times(days_where(is_open, between(1200, 2000) / length, {}), {TimeType::kDate});
  }
}

TEST_F(DrawnCalendars, OpenMonths) {
  for (int round = 0; round < kRounds; ++round) {
    const Timeline timeline = draw_timeline(TimeType::kDate);
    const chrono::month first(between(1, 12));
    const int64_t months = between(3, 8);
    const bool is_monthly = between(0, 2) == 0;
    const auto is_open = [&](Day day) {
      return (date_of(day).month() - first).count() < months &&
             (!is_monthly || date_of(day).day() == chrono::day(1));
    };
    const int64_t count =
        is_monthly ? between(5 * months, 8 * months) : between(100 * months, 150 * months);
    expect_next_times(days_where(is_open, count, timeline), timeline, is_monthly ? 0 : 8);
  }
}

TEST_F(DrawnCalendars, IntegersThatAreDates) {
  for (int round = 0; round < kRounds; ++round) {
    const int64_t form = between(0, 2);
    const unsigned week = between(0, 1) == 0 ? 0x7f : draw_working_week();
    std::vector<int64_t> numbers;
    const int64_t count = between(60, 200) + kNextSteps;
    for (Day day = draw_start(); std::ssize(numbers) < count; day += chrono::days(1)) {
      const int64_t year = static_cast<int>(date_of(day).year());
      const int64_t month = 100 * year + static_cast<unsigned>(date_of(day).month());
      if (form == 0 && date_of(day).day() == chrono::day(1)) numbers.push_back(month);
      if (form == 1 && ((week >> monday_first(day)) & 1U) != 0)
        numbers.push_back(100 * month + static_cast<unsigned>(date_of(day).day()));
      // An ISO week belongs to the year of its Thursday.
      if (form == 2 && monday_first(day) == 3)
        numbers.push_back(100 * year + (day - Day(date_of(day).year() / 1 / 1)).count() / 7 + 1);
    }
    expect_next_times(numbers, {TimeType::kInteger});
  }
}

// Rows that are missing by chance must not pass for a calendar, or for a change of step.
TEST_F(DrawnCalendars, MissingRowsCloseNothing) {
  int64_t misread = 0;
  constexpr int64_t kSeries = 2000;
  for (int round = 0; round < kSeries; ++round) {
    const Frequency step{one_of<int64_t>({kHourUs, kDayUs, kDayUs})};
    const int64_t dropped_percent = between(1, 50);
    Series rows;
    for (int64_t i = between(60, 700); i >= 0; --i) {
      if (between(1, 100) > dropped_percent) rows.times.push_back(20'000 * kDayUs - i * step.count);
    }
    rows.values.assign(rows.times.size(), 1);
    const SeriesRules rules;
    misread += History(sort_rows(rows, rules), rules).whole().grid().frequency() == step ? 0 : 1;
  }
  EXPECT_LE(misread, kSeries / 500);
}

// The orders of a slow seller fall on a few weekdays by chance.
TEST_F(DrawnCalendars, RareEventsCloseNothing) {
  int64_t closed = 0;
  constexpr int64_t kSeries = 5000;
  for (int round = 0; round < kSeries; ++round) {
    const auto step = one_of<int64_t>({kHourUs, kDayUs, kDayUs});
    const int64_t percent = between(1, 30);
    std::vector<int64_t> times;
    for (int64_t i = between(30, 700); i >= 0; --i) {
      if (between(1, 100) <= percent) times.push_back(20'000 * kDayUs - i * step);
    }
    closed += times.size() > 1 && find_opening_hours(times, Zone(), step, 0).hours ? 1 : 0;
  }
  EXPECT_LE(closed, kSeries / 500);
}

// A slow seller's few order dates lie near the slots of some step, such as ten weeks, by chance.
TEST_F(DrawnCalendars, RandomDatesAreNoJitteredStep) {
  int64_t with_step = 0;
  constexpr int64_t kSeries = 2000;
  for (int round = 0; round < kSeries; ++round) {
    std::set<int64_t> days;
    for (const int64_t count = between(6, 12); std::ssize(days) < count;)
      days.insert(between(20'000, 20'730) * kDayUs);
    with_step += infer_frequency(std::vector(days.begin(), days.end()), {TimeType::kDate}) ? 1 : 0;
  }
  EXPECT_LE(with_step, kSeries / 50);
}

TEST_F(DrawnCalendars, AFewJitteredReadingsWithGapsKeepTheirStep) {
  for (int round = 0; round < kRounds; ++round) {
    const auto step = one_of<int64_t>({kMinuteUs, 10 * kMinuteUs, 30 * kMinuteUs, kDayUs});
    const int64_t count = between(5, 12);
    const int64_t absent = between(1, count - 2);
    std::vector<int64_t> times;
    for (int64_t i = 0; i < count; ++i) {
      if (i != absent) times.push_back(20'000 * kDayUs + i * step + step / 1000 * between(-20, 20));
    }
    ASSERT_EQ(infer_frequency(times, {}), Frequency{step});
  }
}

}  // namespace
}  // namespace ainode::test
