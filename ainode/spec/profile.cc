#include "ainode/spec/profile.h"

#include <algorithm>
#include <cmath>

#include "ainode/base/error.h"

namespace ainode {
namespace {

// Shapes that were not measured round and align a little differently.
constexpr double kHeadroom = 1.03;

double per_token(int64_t quantity, const StepSample& sample) {
  return static_cast<double>(quantity) / static_cast<double>(sample.size.tokens);
}

}  // namespace

int64_t StepCost::bytes(const PassSize& size) const {
  return fixed_bytes + std::llround(bytes_per_token * static_cast<double>(size.tokens) +
                                    bytes_per_token_pair * static_cast<double>(size.token_pairs));
}

StepCost fit_step_cost(std::span<const StepSample> growing, std::span<const StepSample> others) {
  AINODE_ASSERT(!growing.empty());
  StepCost cost{.fixed_bytes = growing.front().peak_bytes};

  // A squared term shows as bytes per token that rise with length.
  if (growing.size() >= 3) {
    const StepSample& shorter = growing[growing.size() - 2];
    const StepSample& longer = growing.back();
    const double rise =
        per_token(longer.peak_bytes, longer) - per_token(shorter.peak_bytes, shorter);
    const double run =
        per_token(longer.size.token_pairs, longer) - per_token(shorter.size.token_pairs, shorter);
    if (rise > 0 && run > 0) cost.bytes_per_token_pair = rise / run;
  }

  for (const std::span<const StepSample> samples : {growing, others}) {
    for (const StepSample& sample : samples) {
      // With only the smallest step measured, nothing shows how much of it is fixed.
      const int64_t fixed_bytes = growing.size() == 1 ? 0 : cost.fixed_bytes;
      cost.bytes_per_token =
          std::max(cost.bytes_per_token,
                   per_token(sample.peak_bytes - fixed_bytes, sample) -
                       cost.bytes_per_token_pair * per_token(sample.size.token_pairs, sample));
    }
  }
  cost.bytes_per_token *= kHeadroom;
  cost.bytes_per_token_pair *= kHeadroom;
  return cost;
}

}  // namespace ainode
