#include <gmock/gmock.h>

#include "ainode/spec/profile.h"

namespace ainode::test {
namespace {

TEST(StepCost, IsAboveEverySampleAndFindsASquaredTerm) {
  std::vector<StepSample> growing;
  for (const int64_t n : {2, 32, 64, 128})
    growing.push_back({{n, n * n}, 5000 + 100 * n + 8 * n * n});
  const std::vector<StepSample> others = {{{200, 400}, 40'000}};
  const StepCost cost = fit_step_cost({{{{1, 1, 0, 1}, 5108}}, growing, others});
  EXPECT_NEAR(cost.bytes_per_token_pair, 8, 1);
  for (const auto& samples : {growing, others}) {
    for (const StepSample& sample : samples) EXPECT_GE(cost.bytes(sample.size), sample.peak_bytes);
  }
}

}  // namespace
}  // namespace ainode::test
