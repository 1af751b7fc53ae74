#include "ainode/forecasting/anomalies/peaks.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace ainode {

double nth_largest(std::span<double> numbers, size_t rank) {
  const auto nth = numbers.begin() + static_cast<int64_t>(rank);
  std::ranges::nth_element(numbers, nth, std::greater());
  return *nth;
}

Peaks::Peaks(std::span<const double> deviations) {
  constexpr size_t kEnoughPeaks = 24;
  size_t stretch = 32;
  while (stretch > 1 && deviations.size() < kEnoughPeaks * stretch) stretch /= 2;
  for (; deviations.size() >= stretch; deviations = deviations.first(deviations.size() - stretch)) {
    double peak = 0;
    for (const double deviation : deviations.last(stretch))
      peak = std::max(peak, std::abs(deviation));
    peaks_.push_back(peak);
  }
  std::ranges::sort(peaks_, std::greater());
}

double Peaks::fence(double widths) const {
  const double upper_quartile = at(peaks_.size() / 4);
  return upper_quartile + widths * (upper_quartile - at(peaks_.size() * 3 / 4));
}

double Peaks::largest_below_incidents() const {
  constexpr double kGap = 2.5;
  constexpr double kWideGap = 10;
  constexpr double kEvenBulk = 3;
  for (size_t rank = peaks_.size() * 2 / 5; rank > 0; --rank) {
    // The start and the end of an incident may leave smaller peaks in the gap.
    const bool is_far_below = at(rank - 1) > kGap * at(rank) || at(rank / 2) > kWideGap * at(rank);
    if (is_far_below && at(rank) < kEvenBulk * at((rank + peaks_.size()) / 2)) return at(rank);
  }
  return HUGE_VAL;
}

}  // namespace ainode
