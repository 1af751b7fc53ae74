#include "ainode/node/operations/model_input.h"

#include <gmock/gmock.h>

namespace ainode::test {
namespace {

TEST(JoinRequests, TheStepsBeforeAShorterSeriesBeganAreMarkedAsPadding) {
  const Request old_store{.shape = {.rows = 2, .context_length = 3, .horizon = 1},
                          .context = {1, 2, 3, NAN, 5, 6},
                          .future = {NAN, 7}};
  const Request new_store{.shape = {.rows = 2, .context_length = 1, .horizon = 1},
                          .context = {8, 9},
                          .future = {NAN, 10}};
  const std::vector<JointPart> parts = {{&old_store, 0}, {&new_store, 1}};
  // Both targets, and then their covariates. The first covariate starts with a missing value.
  EXPECT_THAT(join_requests(parts).padding, testing::ElementsAre(0, 2, 0, 2));
}

}  // namespace
}  // namespace ainode::test
