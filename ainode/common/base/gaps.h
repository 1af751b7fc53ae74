#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

namespace ainode {

// A missing value is NaN.
inline constexpr auto is_present = [](double number) { return !std::isnan(number); };

inline std::vector<double> present_values(std::span<const double> values) {
  std::vector<double> present(values.begin(), values.end());
  std::erase_if(present, [](double value) { return !is_present(value); });
  return present;
}

// Fills missing values, for models that cannot take them. Leading ones are dropped, inner ones are
// interpolated linearly, and trailing ones repeat the last value. The result is never empty.
inline std::vector<double> without_gaps(std::span<const double> values) {
  if (!values.empty() && std::ranges::all_of(values, is_present))
    return {values.begin(), values.end()};
  std::vector<double> filled;
  int64_t gap = 0;
  for (const double value : values) {
    if (std::isnan(value)) {
      gap += filled.empty() ? 0 : 1;
      continue;
    }
    const double before = filled.empty() ? value : filled.back();
    for (int64_t i = 1; i <= gap; ++i) {
      filled.push_back(
          std::lerp(before, value, static_cast<double>(i) / static_cast<double>(gap + 1)));
    }
    filled.push_back(value);
    gap = 0;
  }
  if (filled.empty()) return {0};
  filled.resize(filled.size() + gap, double{filled.back()});
  return filled;
}

}  // namespace ainode
