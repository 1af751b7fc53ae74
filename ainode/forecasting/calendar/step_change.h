#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace ainode {

// Where times go over from one usual distance to another, as from daily to monthly.
struct StepChange {
  // The index of the first time of the new step.
  size_t first = 0;
  bool is_shorter = false;
};

// The latest such change, if missing rows cannot explain it. `times` ascend and are distinct.
std::optional<StepChange> find_step_change(std::span<const int64_t> times);

}  // namespace ainode
