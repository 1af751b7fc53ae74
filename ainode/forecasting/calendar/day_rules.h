#pragma once

#include <optional>
#include <span>

#include "ainode/forecasting/calendar/schedule.h"

// Finds the rule behind dates that are not evenly spaced, such as the 15th and the last of each
// month. `days` count from 1970-01-01, ascend and are not empty.
namespace ainode {

// The anchor that puts the most of the days on a slot, for a frequency in months, parts of a month
// or a year, or retail periods. For months it has only the day, and not yet the origin.
Anchor fit_day_rule(std::span<const int64_t> days, const Frequency& frequency);

// Parts of a month or a year, or retail periods, if the days keep to those and to no plainer step.
std::optional<Frequency> infer_uneven_step(std::span<const int64_t> days);

}  // namespace ainode
