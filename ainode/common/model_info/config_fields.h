#pragma once

#include <algorithm>
#include <functional>

#include "ainode/common/model_info/config_json.h"

// The checks of config.json that the families have in common.
namespace ainode {

inline constexpr int64_t kWidest = 65536;
inline constexpr int64_t kMostLayers = 256;

// Reads a width, which must be a multiple of 16 since the CPU kernels work on whole vectors.
inline int64_t vector_width(const ConfigJson& config, const std::string& key) {
  const int64_t width = config.integer(key, 16, kWidest);
  if (width % 16 != 0) config.reject(key, "a multiple of 16");
  return width;
}

inline std::vector<double> read_levels(const ConfigJson& config,
                                       const std::string& key = "quantiles") {
  std::vector<double> levels = config.numbers(key);
  if (levels.size() < 2 || levels.size() > 1000 || levels.front() <= 0 || levels.front() >= 0.5 ||
      levels.back() <= 0.5 || levels.back() >= 1 ||
      std::ranges::adjacent_find(levels, std::greater_equal()) != levels.end()) {
    config.reject(key, "ascending levels between 0 and 1, on both sides of 0.5");
  }
  return levels;
}

}  // namespace ainode
