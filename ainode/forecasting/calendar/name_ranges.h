#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ainode/forecasting/calendar/times.h"

// Sets of weekdays or months as text, such as "Mon-Wed, Fri" or "Dec-Feb". No set is empty.
namespace ainode {

std::string format_weekdays(Weekdays weekdays);
std::string format_months(Months months);

// These take one name or range in lower case. A name has three letters or more.
std::optional<Weekdays> parse_weekdays(std::string_view range);
std::optional<Months> parse_months(std::string_view range);

}  // namespace ainode
