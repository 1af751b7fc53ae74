#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

// Where a call's rows lie in the history. IoTDB says neither their step nor their times' unit, and
// no query may fail for its times, so the native rules for irregular series do not apply.
namespace ainode::iotdb {

struct Placement {
  // For each row, in the order given. The earliest is 0.
  std::vector<int64_t> steps;
  int64_t season = 1;
};

// On the grid that the times keep to, so that an absent row leaves a gap. Nothing if there is none,
// or if it would serve worse than the rows' order a model that reads the last `context` steps.
std::optional<Placement> place_on_grid(std::span<const int64_t> times, int64_t context);

// One step for each row, in the order of their times.
Placement place_in_order(std::span<const int64_t> times);

}  // namespace ainode::iotdb
