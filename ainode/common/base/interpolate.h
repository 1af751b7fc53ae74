#pragma once

#include <algorithm>
#include <cmath>
#include <span>

namespace ainode {

// The value at `x` of the line through the points (xs[i], ys[i]), flat beyond both ends. `xs`
// ascend.
inline double interpolate(std::span<const double> xs, std::span<const double> ys, double x) {
  const auto above = static_cast<size_t>(std::ranges::upper_bound(xs, x) - xs.begin());
  if (above == 0) return ys.front();
  if (above == xs.size()) return ys.back();
  return std::lerp(ys[above - 1], ys[above], (x - xs[above - 1]) / (xs[above] - xs[above - 1]));
}

}  // namespace ainode
