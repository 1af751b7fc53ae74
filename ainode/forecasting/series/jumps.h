#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace ainode {

// A change from one value to the next that dwarfs the others, as a glitch or a cleanup makes.
struct Jump {
  // How many values come after the change.
  int64_t age = 0;
  double size = 0;
  // Another jump takes it back, so the two make a spike and leave the level as it was.
  bool is_undone = false;

  // Moves the values before it to the level that follows it.
  void remove_from(std::span<double> history) const;
};

// At most four, since more are the way that the series moves. One among the last few values does
// not count, since it is too early to tell whether it lasts. `values` have no gaps.
std::vector<Jump> find_jumps(std::span<const double> values);

}  // namespace ainode
