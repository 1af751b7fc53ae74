#pragma once

#include <span>
#include <vector>

namespace ainode {

// Completes the distribution of a model whose quantiles all lie on one side of the median, such as
// 0.5 and 0.9. The missing side is the mirror image of the known one. If the model lacks the median
// too, that is the centre of a normal distribution through the two quantiles nearest to it.
class MirroredQuantiles {
 public:
  // Whether ascending levels need completing.
  static bool are_one_sided(std::span<const double> levels) {
    return levels.front() >= 0.5 || levels.back() <= 0.5;
  }

  // `own_levels` ascend, are one-sided, and are at least two.
  explicit MirroredQuantiles(std::span<const double> own_levels);

  // The model's levels, 0.5 and their mirror images, ascending.
  const std::vector<double>& levels() const { return levels_; }
  // From sorted lines, [own level][step], to [level][step].
  std::vector<double> complete(std::span<const double> lines, size_t steps) const;

 private:
  std::vector<double> levels_;
  // Where the model's own levels begin among levels_.
  size_t first_own_ = 0;
  // The places among levels_ of the model's two levels nearest to the median.
  size_t nearest_ = 0;
  size_t second_nearest_ = 0;
  // The median lies this many times their distance beyond the nearest.
  double reach_ = 0;
};

}  // namespace ainode
