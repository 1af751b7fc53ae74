#pragma once

#include "ainode/forecasting/series/rules.h"

namespace ainode {

// In a hierarchy of daily series, a shop that is closed on Sundays has to be added to others that
// are open. So this gives a series a row of 0 on each weekday that it alone lacks, and returns
// those weekdays. `series` is as a host sent it.
Weekdays add_closed_weekdays(Series& series, const SeriesRules& rules);

}  // namespace ainode
