#pragma once

#include <cstdint>
#include <vector>

namespace ainode {

// A time zone's offsets from UTC and when they change, according to the calling database, for
// JobOptions.zone_changes and zone_offsets.
struct ZoneChanges {
  // The stretch that is listed: 1800 until 2100, in seconds since 1970.
  static constexpr int64_t kFirstSecond = -5'364'662'400;
  static constexpr int64_t kEndSecond = 4'102'444'800;

  // When the clocks change, in seconds since 1970-01-01 00:00 UTC; ascending.
  std::vector<int64_t> times;
  // In seconds east of UTC: the offset before the first change, and then the one after each.
  std::vector<int64_t> offsets;
};

}  // namespace ainode
