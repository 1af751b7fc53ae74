#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ainode {

inline constexpr int64_t kKiB = 1024;
inline constexpr int64_t kMiB = 1024 * kKiB;
inline constexpr int64_t kGiB = 1024 * kMiB;
inline constexpr int64_t kFloatBytes = sizeof(float);
inline constexpr int64_t kDoubleBytes = sizeof(double);

// For a non-negative `value` and a positive `divisor`.
constexpr int64_t divide_up(int64_t value, int64_t divisor) {
  return (value + divisor - 1) / divisor;
}
constexpr int64_t round_up(int64_t value, int64_t multiple) {
  return divide_up(value, multiple) * multiple;
}

// Reads a positive size with a unit: "512MiB", "1.5 GiB", "2GB".
std::optional<int64_t> parse_bytes(std::string_view text);

// "456MiB", "1.5GiB": rounded, in a form that parse_bytes reads.
std::string format_bytes(int64_t bytes);

}  // namespace ainode
