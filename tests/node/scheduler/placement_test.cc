#include "ainode/node/scheduler/placement.h"

#include <gmock/gmock.h>

namespace ainode::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// The new pool needs 40 bytes and would like 60.
Site site(int64_t free_bytes, std::vector<Tenant> tenants = {}) {
  return {false, free_bytes, 40, 60, std::move(tenants)};
}

// It took two seconds to start.
Tenant tenant(int pool, double ready_seconds, std::optional<double> idle_seconds = {}) {
  return {pool, 50, 2, ready_seconds, idle_seconds};
}

Placement place(const std::vector<Site>& sites) { return place_pool(sites).value(); }

TEST(Placement, TakesWhatItWantsOrWhatThereIs) {
  EXPECT_EQ(place({site(100)}).budget_bytes, 60);
  EXPECT_EQ(place({site(45, {tenant(1, 100, 5)})}).budget_bytes, 45);
  EXPECT_EQ(place({site(45), site(100)}).site, 1);
  EXPECT_FALSE(place_pool(std::vector{site(39)}));
}

TEST(Placement, PrefersAGpuThatHasRoom) {
  std::vector sites = {site(100), site(45)};
  sites[1].is_gpu = true;
  EXPECT_EQ(place(sites).site, 1);
  sites[1].free_bytes = 0;
  sites[1].tenants = {tenant(1, 1)};
  EXPECT_EQ(place(sites).site, 0);
}

TEST(Placement, ALongIdlePoolGivesWayToAFullBudget) {
  EXPECT_THAT(place({site(45, {tenant(1, 100, 60)})}).must_leave, ElementsAre(1));
}

TEST(Placement, TheLongestIdleLeavesFirstAndNoMoreThanNeeded) {
  EXPECT_THAT(place({site(0, {tenant(1, 99), tenant(2, 99, 3), tenant(3, 99, 9)})}).must_leave,
              ElementsAre(3));
}

TEST(Placement, APoolStaysForAMultipleOfItsStartUp) {
  EXPECT_EQ(place({site(0, {tenant(1, 1, 1)})}).retry_seconds, 3);
  const Placement behind_busy = place({site(0, {tenant(1, 10)})});
  EXPECT_EQ(behind_busy.retry_seconds, 6);
  EXPECT_THAT(behind_busy.must_leave, IsEmpty());
  EXPECT_THAT(place({site(0, {tenant(1, 16)})}).must_leave, ElementsAre(1));
}

}  // namespace
}  // namespace ainode::test
