#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "ainode/forecasting/calendar/times.h"

namespace ainode {

// As SQL prints it; a zoned time in UTC.
std::string format_time(int64_t time, TimeType type);

// Reads an ISO 8601 date or timestamp, or for integer time an integer. A zoned time with no offset
// is on the timeline's wall clock, and a zoneless one ignores its offset. Throws an Error that
// names `argument`.
int64_t parse_time(std::string_view text, const Timeline& timeline, std::string_view argument);

// The last moment that the text covers. For a date on a timeline of timestamps that is the end of
// the day, and otherwise it is what parse_time gives.
int64_t parse_last_moment(std::string_view text, const Timeline& timeline,
                          std::string_view argument);

}  // namespace ainode
