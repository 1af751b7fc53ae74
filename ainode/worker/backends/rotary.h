#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <ranges>
#include <vector>

#include "ainode/worker/backends/backend.h"

namespace ainode {

// The table of a rotary position embedding, as [position][head_width]: for each of `positions`, the
// cosines and then the sines. Angles are rounded to float32, as they were in training.
inline std::vector<float> rotary_table(const auto& positions, double base, int64_t head_width) {
  const int64_t half = head_width / 2;
  std::vector<float> table(positions.size() * head_width);
  for (int64_t j = 0; j < half; ++j) {
    const float frequency =
        1 / std::pow(static_cast<float>(base), static_cast<float>(j) / static_cast<float>(half));
    for (int64_t row = 0; row < std::ssize(positions); ++row) {
      const float angle = static_cast<float>(positions[row]) * frequency;
      table[row * head_width + j] = std::cos(angle);
      table[row * head_width + half + j] = std::sin(angle);
    }
  }
  return table;
}

// For every position up to the last of `layout`.
inline std::vector<float> rotary_table(const AttentionLayout& layout,
                                       const AttentionOptions& options) {
  const int32_t last =
      std::max(std::ranges::max(layout.query_positions), std::ranges::max(layout.key_positions));
  return rotary_table(std::views::iota(0, last + 1), options.rotary_base, options.head_width);
}

}  // namespace ainode
