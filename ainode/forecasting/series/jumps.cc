#include "ainode/forecasting/series/jumps.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace ainode {

void Jump::remove_from(std::span<double> history) const {
  for (double& value : history.first(history.size() - age)) value += size;
}

std::vector<Jump> find_jumps(std::span<const double> values) {
  constexpr int64_t kMostJumps = 4;
  constexpr double kTimesTheOthers = 3;
  constexpr int64_t kLeastAge = 3;
  const int64_t count = std::ssize(values);
  if (count <= 3 * kMostJumps) return {};
  std::vector<Jump> jumps;
  jumps.reserve(count);
  for (int64_t i = 1; i < count; ++i) {
    jumps.push_back({.age = count - i, .size = values[i] - values[i - 1]});
  }
  // The usual change goes on through a jump.
  const auto middle = jumps.begin() + count / 2;
  std::ranges::nth_element(jumps, middle, {}, &Jump::size);
  const double usual = middle->size;
  for (Jump& jump : jumps) jump.size -= usual;
  const auto height = [](const Jump& jump) { return std::abs(jump.size); };
  std::ranges::nth_element(jumps, jumps.begin() + kMostJumps, std::greater(), height);
  const double least = kTimesTheOthers * std::max(height(jumps[kMostJumps]), std::abs(usual));
  std::erase_if(jumps,
                [&](const Jump& jump) { return height(jump) <= least || jump.age < kLeastAge; });
  for (Jump& jump : jumps) {
    jump.is_undone = std::ranges::any_of(jumps, [&](const Jump& other) {
      return std::abs(jump.size + other.size) < height(jump) / 3;
    });
  }
  return jumps;
}

}  // namespace ainode
