#pragma once

#include <span>
#include <vector>

namespace ainode {

// The correlations between the errors of many series, shrunk towards none (Schäfer and Strimmer,
// 2005). The matrix is never formed, so its size and a product with it grow only with the number
// of errors.
class ErrorCorrelation {
 public:
  // `errors` is [series][time], with NaN where one is not known. A series with fewer than three is
  // correlated with no other.
  ErrorCorrelation(std::vector<double> errors, size_t times);

  // From 0, for the correlations as they were measured, to 1, for none.
  double shrinkage() const { return shrinkage_; }
  // Replaces `numbers`, which has one for each series, by the matrix times them.
  void multiply(std::span<double> numbers) const;

 private:
  std::span<const double> scores_of(size_t series) const {
    return std::span(scores_).subspan(series * times_, times_);
  }
  double find_shrinkage() const;

  // Each series' have a mean of 0 and a mean square of 1, or are all 0.
  std::vector<double> scores_;
  size_t times_;
  std::vector<bool> has_scores_;
  double shrinkage_ = 1;
};

}  // namespace ainode
