#include "ainode/common/os/thread_pool.h"

#include <gmock/gmock.h>

#include <latch>

namespace ainode::test {
namespace {

TEST(ThreadPool, RunsALoopOnSeveralThreadsAtOnce) {
  ThreadPool pool(2);
  std::latch all_have_begun(3);
  std::vector<int> calls(3);
  pool.for_each(3, 3, [&](size_t i) {
    all_have_begun.arrive_and_wait();
    ++calls[i];
  });
  EXPECT_THAT(calls, testing::Each(1));
}

TEST(ThreadPool, ALoopEndsThoughAnotherHoldsEveryThread) {
  ThreadPool pool(1);
  std::latch holding(2);
  std::latch released(1);
  const std::jthread other([&] {
    pool.for_each(2, 2, [&](size_t /*i*/) {
      holding.count_down();
      released.wait();
    });
  });
  holding.wait();
  std::vector<int> calls(100);
  pool.for_each(100, 2, [&](size_t i) { ++calls[i]; });
  released.count_down();
  EXPECT_THAT(calls, testing::Each(1));
}

}  // namespace
}  // namespace ainode::test
