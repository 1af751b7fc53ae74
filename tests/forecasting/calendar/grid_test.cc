#include "ainode/forecasting/calendar/grid.h"

#include <gmock/gmock.h>

#include <random>

#include "ainode/forecasting/calendar/grid_fit.h"
#include "ainode/forecasting/calendar/step_inference.h"
#include "ainode/forecasting/calendar/time_text.h"
#include "tests/support/files.h"

namespace ainode::test {
namespace {

using testing::HasSubstr;

const std::vector<std::string> kFrequencies = {
    "250 milliseconds", "1 second", "15 minutes", "1 hour",  "36 hours",  "1 day",
    "1 business day",   "1 week",   "2 weeks",    "1 month", "1 quarter", "1 year"};

TEST(Frequency, IsPrintedInAFormThatIsReadBack) {
  const auto printed = [](std::string_view text) {
    return format_frequency(parse_frequency(text, TimeType::kTimestamp), TimeType::kTimestamp);
  };
  for (const std::string& step : kFrequencies) EXPECT_EQ(printed(step), step);
  for (const char* pattern :
       {"1 day on Sun-Thu", "1 day on Mon, Wed, Fri", "30 minutes on Mon-Fri",
        "1 hour on Mon-Thu 09:30-12:30 14:00-18:00, Fri, Sun 10:00-12:00",
        "1 business day in May-Sep", "1 month in Apr, Nov-Feb", "days 15, last of each month",
        "4-5-4 weeks", "16 days from each new year"}) {
    EXPECT_EQ(printed(pattern), pattern);
  }
  EXPECT_EQ(printed("1 day on mon-fri"), "1 business day");
  EXPECT_EQ(printed("1h on Sun 22-2"), "1 hour on Mon 00:00-02:00, Sun 22:00-24:00");
  for (const char* text : {"PT1H30M", "90min", "01:30:00", "1 hour 30 minutes"})
    EXPECT_EQ(printed(text), "90 minutes");
  for (const char* text :
       {"", "0 days", "-1 day", "1 month 1 day", "P1M1D", "5", "99999999999 years", "1 week on Mon",
        "1 day on Mon 9-17", "1 hour on 9-25", "1 day on ,", "1 year in May",
        "days 15, 1 of each month", "days 30, last of each month", "0 days from each new year"}) {
    EXPECT_THAT(error_of([&] { printed(text); }), HasSubstr("freq must be a step")) << text;
  }
}

// Times made from a random grid give that grid back, despite gaps.
TEST(Grid, IsFoundAgainFromItsOwnTimes) {
  const std::vector<Zone> zones = {Zone(), Zone::named("America/New_York"),
                                   Zone::named("Australia/Lord_Howe"), Zone::named("-03:30")};
  std::mt19937 random(1);
  const auto below = [&](size_t limit) { return static_cast<int64_t>(random() % limit); };
  for (int round = 0; round < 2000; ++round) {
    const Timeline timeline{TimeType::kTimestampTz, zones[below(zones.size())]};
    const Frequency step = parse_frequency(kFrequencies[below(kFrequencies.size())], timeline.type);
    // From 1930 to 2030, at an hour that no clock change skips.
    const int64_t start =
        timeline.zone.to_utc((below(36'500) - 14'600) * kDayUs + (6 + below(17)) * kHourUs);
    const Grid grid = fit_to_readings(std::array{start}, step, timeline);
    SCOPED_TRACE(formatted("{} from {}", format_frequency(step, timeline.type),
                           format_time(start, timeline.type)));

    std::vector<int64_t> times;
    int64_t slot = grid.slot_of(start, Align::kFloor);
    for (; times.size() < 40; ++slot) {
      const int64_t time = grid.time_of(slot).value();
      ASSERT_EQ(grid.slot_of(time, Align::kNearest), slot);
      ASSERT_EQ(grid.slot_of(time - 1, Align::kFloor), slot - 1);
      if (times.size() == 39 || below(10) > 0) times.push_back(time);
    }
    ASSERT_EQ(infer_frequency(times, timeline), step);
    const Grid found = fit_to_readings(times, step, timeline);
    ASSERT_EQ(found.time_of(found.slot_of(times.back(), Align::kNearest) + 1), grid.time_of(slot));
  }
}

}  // namespace
}  // namespace ainode::test
