#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace ainode {

// The places of lone values that lie far outside the range of the rest, as a typo or a glitch does.
// A model that is fitted by least squares would follow them. The orders of a slow seller, a peak
// that comes back each season and a shift to a new level are not outliers.
std::vector<int64_t> find_outliers(std::span<const double> history, int64_t season);

}  // namespace ainode
