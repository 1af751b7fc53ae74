#include "ainode/node/scheduler/placement.h"

#include <gmock/gmock.h>

namespace ainode::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// The new pool needs 40 bytes and would like 60.
DeviceOffer offer(int64_t free_bytes, std::vector<EvictablePool> evictable = {}) {
  return {false, free_bytes, 40, 60, std::move(evictable)};
}

// It took two seconds to start.
EvictablePool other(int pool, double ready_seconds, std::optional<double> idle_seconds = {}) {
  return {pool, 50, 2, ready_seconds, idle_seconds};
}

Placement place(const std::vector<DeviceOffer>& offers) { return place_pool(offers).value(); }

TEST(Placement, TakesWhatItWantsOrWhatThereIs) {
  EXPECT_EQ(place({offer(100)}).budget_bytes, 60);
  EXPECT_EQ(place({offer(45, {other(1, 100, 5)})}).budget_bytes, 45);
  EXPECT_EQ(place({offer(45), offer(100)}).offer, 1);
  EXPECT_FALSE(place_pool(std::vector{offer(39)}));
}

TEST(Placement, PrefersAGpuThatHasRoom) {
  std::vector offers = {offer(100), offer(45)};
  offers[1].is_gpu = true;
  EXPECT_EQ(place(offers).offer, 1);
  offers[1].free_bytes = 0;
  offers[1].evictable = {other(1, 1)};
  EXPECT_EQ(place(offers).offer, 0);
}

TEST(Placement, ALongIdlePoolGivesWayToAFullBudget) {
  EXPECT_THAT(place({offer(45, {other(1, 100, 60)})}).must_leave, ElementsAre(1));
}

TEST(Placement, TheLongestIdleLeavesFirstAndNoMoreThanNeeded) {
  EXPECT_THAT(place({offer(0, {other(1, 99), other(2, 99, 3), other(3, 99, 9)})}).must_leave,
              ElementsAre(3));
}

TEST(Placement, AHelperLeavesFirstAndAtOnce) {
  EvictablePool helper = other(2, 0);
  helper.is_helper = true;
  EXPECT_THAT(place({offer(10, {other(1, 99, 9), helper})}).must_leave, ElementsAre(2));
  EXPECT_EQ(place({offer(100), offer(60, {helper})}).offer, 1);
}

TEST(Placement, APoolStaysForAMultipleOfItsStartUp) {
  EXPECT_EQ(place({offer(0, {other(1, 1, 1)})}).retry_seconds, 3);
  const Placement behind_busy = place({offer(0, {other(1, 10)})});
  EXPECT_EQ(behind_busy.retry_seconds, 6);
  EXPECT_THAT(behind_busy.must_leave, IsEmpty());
  EXPECT_THAT(place({offer(0, {other(1, 16)})}).must_leave, ElementsAre(1));
}

}  // namespace
}  // namespace ainode::test
