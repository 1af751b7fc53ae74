#pragma once

#include <optional>
#include <span>

#include "ainode/forecasting/calendar/frequency.h"

// `times` are usable, ascending, distinct and at least two.
namespace ainode {

// The step that the times keep to, despite gaps, jitter and a few strays. Nothing if there is none.
std::optional<Frequency> infer_frequency(std::span<const int64_t> times, const Timeline& timeline);

// Their usual distance, rounded, for times that keep to no step.
Frequency rough_frequency(std::span<const int64_t> times, TimeType type);

}  // namespace ainode
