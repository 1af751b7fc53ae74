#include "ainode/common/os/machine.h"

#include <gtest/gtest.h>

#include <cstdlib>

namespace ainode::test {
namespace {

TEST(Machine, AWorkerKeepsToItsShareOfTheThreads) {
  const int all = useful_threads(allowed_cores());
  for (const auto& [share, threads] : {std::pair("1", 1), {"9999", all}, {"", all}}) {
    setenv(kThreadShareVariable, share, /*replace=*/1);
    EXPECT_EQ(useful_threads(allowed_cores()), threads);
  }
}

}  // namespace
}  // namespace ainode::test
