#pragma once

#include <cmath>
#include <random>
#include <span>
#include <string_view>
#include <vector>

#include "ainode/common/base/error.h"
#include "ainode/worker/backends/cpu/dispatch.h"

// Each check throws an Error that names what is wrong.
namespace ainode::test {

void check_products(const CpuKernels& kernels);
void check_attention_and_norms(const Float32Kernels& kernels);
// With a model of the tile instructions in their place.
void check_amx_tile_loop();
// `kernels` with that model for its dense lowered products. They must be AVX-512's.
CpuKernels with_modelled_amx(CpuKernels kernels);

inline std::vector<float> noise(int64_t count, uint32_t seed) {
  std::mt19937 random(seed);
  std::normal_distribution<float> normal;
  std::vector<float> values(count);
  for (float& value : values) value = normal(random);
  return values;
}

inline void expect_near(std::string_view what, double ours, double exact, double tolerance) {
  if (std::abs(ours - exact) <= tolerance) return;
  fail(ErrorCode::kInternal, "{} gives {}, and not {}", what, ours, exact);
}

}  // namespace ainode::test
