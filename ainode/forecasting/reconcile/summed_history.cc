#include "ainode/forecasting/reconcile/summed_history.h"

#include <algorithm>
#include <numeric>

#include "ainode/common/base/gaps.h"

namespace ainode {
namespace {

// Over this many, a new series' share of its total is measured.
constexpr size_t kFirstSteps = 28;

}  // namespace

SummedHistory::SummedHistory(std::span<const int64_t> times)
    : times_(times), sums_(times.size()), newcomers_(times.size()) {}

void SummedHistory::add(std::span<const int64_t> times, std::span<const double> values) {
  const std::vector<double> filled = without_gaps(values);
  const size_t start = std::ranges::lower_bound(times_, times.front()) - times_.begin();
  size_t step = start;
  for (size_t i = 0; i < filled.size(); ++i) {
    while (step < times_.size() && times_[step] < times[i]) ++step;
    if (step == times_.size() || times_[step] != times[i]) continue;
    sums_[step] += filled[i];
    if (step < start + kFirstSteps) newcomers_[start] += filled[i];
  }
}

std::vector<double> SummedHistory::like_for_like() const {
  constexpr double kMostFactor = 4;
  std::vector<double> scaled;
  double factor = 1;
  for (size_t step = sums_.size(); step-- > 0 && factor > 0 && factor <= kMostFactor;) {
    scaled.push_back(factor * sums_[step]);
    if (newcomers_[step] == 0) continue;
    const auto first = std::span(sums_).subspan(step, std::min(kFirstSteps, sums_.size() - step));
    const double all = std::reduce(first.begin(), first.end());
    factor *= all / (all - newcomers_[step]);
  }
  std::ranges::reverse(scaled);
  return scaled;
}

}  // namespace ainode
