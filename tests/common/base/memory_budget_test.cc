#include "ainode/common/base/memory_budget.h"

#include <gtest/gtest.h>

#include <thread>

namespace ainode::test {
namespace {

struct MemoryBudgetTest : testing::Test {
  MemoryBudget budget{800};
  MemoryBudget::Place first{budget};
  MemoryBudget::Place second{budget};
};

TEST_F(MemoryBudgetTest, LaterClaimsDoNotTakeWhatAnEarlierOneWaitsFor) {
  MemoryBudget::Hold held = budget.hold(400);
  EXPECT_FALSE(first.try_hold({600}));
  EXPECT_FALSE(second.try_hold({200}));
  held.reset();
  EXPECT_FALSE(second.try_hold({200}));
  EXPECT_TRUE(second.try_hold({100}));
  EXPECT_TRUE(first.try_hold({600}));
  EXPECT_EQ(budget.held_bytes(), 0);
}

TEST_F(MemoryBudgetTest, OnlyLightClaimsGetTheReserve) {
  const MemoryBudget::Hold held = budget.hold(700);
  EXPECT_FALSE(first.try_hold({50}));
  EXPECT_TRUE(second.try_hold({100, /*is_light=*/true}));
  EXPECT_FALSE(second.try_hold({101, /*is_light=*/true}));
}

TEST_F(MemoryBudgetTest, AClaimOverTheLimitRunsAloneButForLightOnes) {
  const MemoryBudget::Hold light = second.try_hold({50, /*is_light=*/true});
  const MemoryBudget::Hold large = first.try_hold({5000});
  EXPECT_TRUE(light && large);
  EXPECT_FALSE(first.try_hold({1}));
  EXPECT_TRUE(second.try_hold({50, /*is_light=*/true}));
}

TEST_F(MemoryBudgetTest, APlaceThatStopsAskingHoldsNobodyUp) {
  const MemoryBudget::Hold held = budget.hold(400);
  EXPECT_EQ(first.ask({600}), 0);
  EXPECT_EQ(second.ask({200}), 0);
  std::this_thread::sleep_for(Milliseconds(2100));
  EXPECT_EQ(second.ask({200}), 300);
}

}  // namespace
}  // namespace ainode::test
