#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "ainode/compute/backend.h"

namespace ainode {

// [position][head_width] for every position of `layout`: the cosines, then the sines. Angles are
// rounded to float32, as they were in training.
inline std::vector<float> rotary_table(const AttentionLayout& layout,
                                       const AttentionOptions& options) {
  const int64_t positions = 1 + std::max(std::ranges::max(layout.query_positions),
                                         std::ranges::max(layout.key_positions));
  const int64_t half = options.head_width / 2;
  std::vector<float> table(positions * options.head_width);
  for (int64_t j = 0; j < half; ++j) {
    const float frequency = 1 / std::pow(static_cast<float>(options.rotary_base),
                                         static_cast<float>(j) / static_cast<float>(half));
    for (int64_t position = 0; position < positions; ++position) {
      const float angle = static_cast<float>(position) * frequency;
      table[position * options.head_width + j] = std::cos(angle);
      table[position * options.head_width + half + j] = std::sin(angle);
    }
  }
  return table;
}

}  // namespace ainode
