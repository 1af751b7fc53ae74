#include <gmock/gmock.h>

#include "ainode/common/model_info/profile.h"

namespace ainode::test {
namespace {

TEST(BatchCost, IsAboveEverySampleAndFindsASquaredTerm) {
  std::vector<BatchSample> growing;
  for (const int64_t n : {2, 32, 64, 128})
    growing.push_back({{n, n * n}, 5000 + 100 * n + 8 * n * n});
  const std::vector<BatchSample> others = {{{200, 400}, 40'000}};
  const BatchCost cost = fit_batch_cost({{{{1, 1, 0, 1}, 5108}}, growing, others});
  EXPECT_NEAR(cost.bytes_per_token_pair, 8, 1);
  for (const auto& samples : {growing, others}) {
    for (const BatchSample& sample : samples) EXPECT_GE(cost.bytes(sample.size), sample.peak_bytes);
  }
}

}  // namespace
}  // namespace ainode::test
