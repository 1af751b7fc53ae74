#pragma once

#include <chrono>

namespace ainode {

// The time zone rules of this machine, from tzdata.zi in $TZDIR or /usr/share/zoneinfo, unless the
// ones that were built in are newer. An update of that file counts from the next call on, and what
// earlier calls returned stays valid. Thread-safe.
const std::chrono::tzdb& newest_zone_database();

}  // namespace ainode
