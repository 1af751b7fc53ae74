#include "ainode/forecasting/distributions/mirrored_quantiles.h"

#include <algorithm>

#include "ainode/forecasting/distributions/quantiles.h"

namespace ainode {

MirroredQuantiles::MirroredQuantiles(std::span<const double> own_levels) : levels_{0.5} {
  for (const double level : own_levels) {
    if (level != 0.5) levels_.insert(levels_.end(), {level, 1 - level});
  }
  std::ranges::sort(levels_);
  const bool is_upper_side = own_levels.front() >= 0.5;
  first_own_ = is_upper_side ? levels_.size() - own_levels.size() : 0;
  nearest_ = is_upper_side ? first_own_ : own_levels.size() - 1;
  second_nearest_ = is_upper_side ? nearest_ + 1 : nearest_ - 1;
  const double distance = normal_quantile(levels_[nearest_]);
  reach_ = distance / (normal_quantile(levels_[second_nearest_]) - distance);
}

std::vector<double> MirroredQuantiles::complete(std::span<const double> lines, size_t steps) const {
  std::vector<double> all(levels_.size() * steps);
  std::ranges::copy(lines, &all[first_own_ * steps]);
  const size_t middle = levels_.size() / 2;
  const size_t first_missing = first_own_ == 0 ? middle + 1 : 0;
  for (size_t step = 0; step < steps; ++step) {
    const auto at = [&](size_t line) -> double& { return all[line * steps + step]; };
    const double median = at(nearest_) + reach_ * (at(nearest_) - at(second_nearest_));
    at(middle) = median;
    for (size_t line = first_missing; line < first_missing + middle; ++line)
      at(line) = median + (median - at(levels_.size() - 1 - line));
  }
  return all;
}

}  // namespace ainode
