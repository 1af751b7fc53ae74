#include "ainode/forecasting/anomalies/stuck.h"

#include <algorithm>
#include <vector>

#include "ainode/forecasting/anomalies/peaks.h"

namespace ainode {
namespace {

// This many equal values in a row are normal in any series.
constexpr double kAlwaysNormalRun = 8;
// A value that has stayed for longer is the new normal.
constexpr size_t kLongestRun = kErrorMemory;

// Infinite if `past` has changed too seldom to tell.
double longest_normal_run(std::span<const double> past) {
  constexpr size_t kFewestRuns = 24;
  // So that two earlier incidents do not hide the next.
  constexpr size_t kRank = 2;
  constexpr double kMargin = 3;
  std::vector<double> lengths;
  for (size_t i = 0; i < past.size(); ++i) {
    if (i == 0 || past[i] != past[i - 1]) lengths.push_back(0);
    ++lengths.back();
  }
  if (lengths.size() < kFewestRuns) return HUGE_VAL;
  return std::max(kMargin * nth_largest(lengths, kRank), kAlwaysNormalRun);
}

}  // namespace

StuckValues::StuckValues(const Track& track, const Criteria& criteria, size_t first)
    : track_(track), criteria_(criteria), run_start_(first) {
  const std::vector<double>& values = track.points.values;
  while (run_start_ > 0 && first < values.size() && values[run_start_ - 1] == values[first])
    --run_start_;
}

std::optional<double> StuckValues::score_of(size_t index) {
  const std::span<const double> values = track_.points.values;
  if (values[index] != values[run_start_]) {
    run_start_ = index;
    longest_normal_.reset();
  }
  const size_t run = index + 1 - run_start_;
  const double length = static_cast<double>(run) / criteria_.tolerance();
  if (length <= kAlwaysNormalRun || run > kLongestRun) return std::nullopt;
  if (!longest_normal_)
    longest_normal_ = longest_normal_run(track_.values_before(run_start_, kValueMemory));
  if (length <= *longest_normal_ || !meets_criteria(index)) return std::nullopt;
  return length / *longest_normal_;
}

// An error rate that stays at 0 is no incident for someone who watches it go up.
bool StuckValues::meets_criteria(size_t index) const {
  if (criteria_.direction == Direction::kBoth && criteria_.min_deviation == 0) return true;
  double largest = 0;
  double largest_watched = 0;
  for (size_t i = run_start_; i <= index; ++i) {
    const double deviation =
        track_.points.values[i] -
        (is_present(track_.forecasts[i]) ? track_.forecasts[i] : track_.levels[i]);
    largest = std::max(largest, std::abs(deviation));
    if (criteria_.watches(deviation))
      largest_watched = std::max(largest_watched, std::abs(deviation));
  }
  return largest_watched > std::max(criteria_.min_deviation, largest / 2);
}

}  // namespace ainode
