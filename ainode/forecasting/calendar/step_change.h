#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace ainode {

// Months, half months and retail periods differ in length by up to a quarter.
bool are_alike(int64_t distance, int64_t other);

// Where times go over from one usual distance to another, as from daily to monthly.
struct StepChange {
  // The index of the first time of the new step.
  size_t first = 0;
  int64_t former_distance = 0;
};

// The latest such change, if missing rows cannot explain it. `times` ascend and are distinct.
std::optional<StepChange> find_step_change(std::span<const int64_t> times);

}  // namespace ainode
