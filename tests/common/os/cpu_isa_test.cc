#include "ainode/common/os/cpu_isa.h"

#include <gmock/gmock.h>

#include "tests/support/files.h"

namespace ainode::test {
namespace {

using enum CpuIsa;

TEST(CpuIsa, ALimitGivesTheBestThatTheProcessorHasWithinIt) {
  const std::vector<CpuIsa> zen4 = {kSse4, kAvx2, kAvx512Bw, kAvx512Vnni, kAvx512};
  EXPECT_EQ(choose_cpu_isa(zen4, std::nullopt), kAvx512);
  EXPECT_EQ(choose_cpu_isa(zen4, "amx"), kAvx512);
  EXPECT_EQ(choose_cpu_isa(zen4, "avx_vnni"), kAvx2);
  EXPECT_EQ(choose_cpu_isa(zen4, "AVX2 "), kAvx2);
  EXPECT_EQ(choose_cpu_isa(zen4, "sse4"), kSse4);
  EXPECT_EQ(choose_cpu_isa(std::vector{kSse4, kAvx2, kAvxVnni}, "avx512"), kAvxVnni);
  EXPECT_EQ(choose_cpu_isa(std::vector{kNeon, kNeonDot}, "neon"), kNeon);
}

TEST(CpuIsa, AnUnknownLimitListsTheNamesOfThisArchitecture) {
  EXPECT_THAT(error_of([] { choose_cpu_isa(std::vector{kSse4}, "avx3"); }),
              testing::EndsWith("one of sse4, avx2, avx_vnni, avx512bw, avx512_vnni, avx512, amx"));
  EXPECT_THAT(error_of([] { choose_cpu_isa(std::vector{kNeon}, "avx2"); }),
              testing::EndsWith("one of neon, neon_dot"));
}

}  // namespace
}  // namespace ainode::test
