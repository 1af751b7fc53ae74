#pragma once

#include <cmath>
#include <cstdint>

namespace ainode {

enum class Direction : uint8_t { kBoth, kUp, kDown };

// The arguments that say what counts as an anomaly.
struct Criteria {
  // What each limit is multiplied by: 2 at the least sensitivity, and a half at the most.
  double tolerance() const { return std::pow(4, 0.5 - sensitivity); }
  // `side` is positive above the expected value, and negative below.
  bool watches(double side) const {
    return direction != (side > 0 ? Direction::kDown : Direction::kUp);
  }

  double sensitivity = 0.5;
  Direction direction = Direction::kBoth;
  double min_deviation = 0;
};

}  // namespace ainode
