#include "ainode/forecasting/calendar/zone.h"

#include <gmock/gmock.h>

#include "ainode/forecasting/calendar/time_text.h"
#include "tests/support/files.h"

namespace ainode::test {
namespace {

std::string in_utc(const Zone& zone, std::string_view wall_clock) {
  return format_time(parse_time(wall_clock, {TimeType::kTimestampTz, zone}, "time"),
                     TimeType::kTimestamp);
}

int64_t second_of(std::string_view utc) { return parse_time(utc, {}, "time") / kSecondUs; }

TEST(Zone, ListedRulesReadSkippedAndRepeatedTimesAsNamedOnesDo) {
  const Zone listed = Zone::listed(
      {{second_of("2025-03-30 01:00"), second_of("2025-10-26 01:00")}, {3600, 7200, 3600}});
  for (const Zone& zone : {listed, Zone::named("europe/berlin")}) {
    EXPECT_EQ(in_utc(zone, "2025-03-30 01:59"), "2025-03-30 00:59:00");
    EXPECT_EQ(in_utc(zone, "2025-03-30 02:30"), "2025-03-30 01:30:00");
    EXPECT_EQ(in_utc(zone, "2025-03-30 03:00"), "2025-03-30 01:00:00");
    EXPECT_EQ(in_utc(zone, "2025-10-26 02:30"), "2025-10-26 00:30:00");
    EXPECT_EQ(in_utc(zone, "2025-10-26 03:00"), "2025-10-26 02:00:00");
  }
}

TEST(Zone, ABadListIsRefused) {
  for (const ZoneChanges& changes :
       {ZoneChanges{{1}, {0}}, ZoneChanges{{2, 1}, {0, 0, 0}}, ZoneChanges{{}, {INT64_MAX}}}) {
    EXPECT_THAT(error_of([&] { Zone::listed(changes); }), testing::HasSubstr("zone_changes"));
  }
}

}  // namespace
}  // namespace ainode::test
