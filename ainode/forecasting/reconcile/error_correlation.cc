#include "ainode/forecasting/reconcile/error_correlation.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ainode/common/base/gaps.h"

namespace ainode {
namespace {

// Returns false, and leaves zeros, if they are too few or all the same.
bool standardise(std::span<double> errors) {
  const std::vector<double> known = present_values(errors);
  const double mean = std::reduce(known.begin(), known.end()) / static_cast<double>(known.size());
  double length = 0;
  for (const double error : known) length = std::hypot(length, error - mean);
  const bool is_usable = known.size() >= 3 && length > 1e-9 * std::abs(mean);
  const double root_of_count = std::sqrt(static_cast<double>(errors.size()));
  for (double& error : errors)
    error = is_usable && is_present(error) ? (error - mean) / length * root_of_count : 0;
  return is_usable;
}

}  // namespace

ErrorCorrelation::ErrorCorrelation(std::vector<double> errors, size_t times)
    : scores_(std::move(errors)), times_(times) {
  for (size_t first = 0; first < scores_.size(); first += times)
    has_scores_.push_back(standardise(std::span(scores_).subspan(first, times)));
  shrinkage_ = find_shrinkage();
}

// Both of its sums are over all pairs of series, and follow from sums over pairs of times.
double ErrorCorrelation::find_shrinkage() const {
  std::vector<double> products(times_ * times_);
  double fourth_powers = 0;
  for (size_t series = 0; series < has_scores_.size(); ++series) {
    const std::span<const double> scores = scores_of(series);
    for (size_t one = 0; one < times_; ++one) {
      fourth_powers += std::pow(scores[one] * scores[one], 2);
      for (size_t other = 0; other < times_; ++other)
        products[one * times_ + other] += scores[one] * scores[other];
    }
  }
  const auto times = static_cast<double>(times_);
  const double squared_correlations =
      std::inner_product(products.begin(), products.end(), products.begin(), 0.0) / times / times -
      static_cast<double>(std::ranges::count(has_scores_, true));
  double squared_products = -fourth_powers / times;
  for (size_t time = 0; time < times_; ++time)
    squared_products += std::pow(products[time * times_ + time], 2) / times;
  if (squared_correlations <= 1e-9) return 1;
  // With none at all, the matrix would be singular.
  constexpr double kLeastShrinkage = 1e-3;
  return std::clamp((squared_products - squared_correlations) / (times - 1) / squared_correlations,
                    kLeastShrinkage, 1.0);
}

void ErrorCorrelation::multiply(std::span<double> numbers) const {
  std::vector<double> by_time(times_);
  for (size_t series = 0; series < numbers.size(); ++series) {
    const std::span<const double> scores = scores_of(series);
    for (size_t time = 0; time < times_; ++time) by_time[time] += scores[time] * numbers[series];
  }
  for (size_t series = 0; series < numbers.size(); ++series) {
    if (!has_scores_[series]) continue;
    const double measured =
        std::transform_reduce(by_time.begin(), by_time.end(), scores_of(series).begin(), 0.0) /
        static_cast<double>(times_);
    numbers[series] = shrinkage_ * numbers[series] + (1 - shrinkage_) * measured;
  }
}

}  // namespace ainode
