#include "ainode/forecasting/anomalies/glitches.h"

#include <algorithm>
#include <vector>

#include "ainode/forecasting/anomalies/peaks.h"

namespace ainode {

Glitches::Glitches(std::span<const double> past, size_t recent) {
  constexpr double kLoneChanges = 2;
  constexpr size_t kValuesPerRareChange = 2500;
  constexpr size_t kMostGlitches = 24;
  const size_t first_recent = past.size() - recent + 1;
  std::vector<double> changes;
  changes.reserve(past.size());
  for (size_t i = first_recent; i < past.size(); ++i)
    changes.push_back(std::abs(past[i] - past[i - 1]));
  usual_change_ = nth_largest(changes, changes.size() / 10);
  if (usual_change_ == 0) return;

  least_height_ = kLoneChanges * usual_change_;
  changes = {0};
  double last = past.front();
  for (size_t i = 1; i < past.size(); ++i) {
    if (has(past, i)) continue;
    if (const double change = std::abs(past[i] - last); change > least_height_)
      changes.push_back(change);
    last = past[i];
  }
  const size_t rare = std::min(past.size() / kValuesPerRareChange, changes.size() - 1);
  least_height_ = std::max(least_height_, nth_largest(changes, rare));

  size_t count = 0;
  for (size_t i = first_recent; i < past.size(); ++i) count += has(past, i) ? 1 : 0;
  if (count > kMostGlitches) least_height_ = HUGE_VAL;
}

double Glitches::height_of(std::span<const double> known, size_t index) const {
  // A burst that dies away, or a step, leaves the next value further than this from the one before.
  constexpr double kChangesAcross = 5;
  const double rise = known[index] - known[index - 1];
  if (index + 1 == known.size()) return std::abs(rise);
  const double fall = known[index] - known[index + 1];
  if ((rise > 0) != (fall > 0) || std::abs(rise - fall) > kChangesAcross * usual_change_) return 0;
  return std::min(std::abs(rise), std::abs(fall));
}

}  // namespace ainode
