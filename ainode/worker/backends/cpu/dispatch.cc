#include "ainode/worker/backends/cpu/dispatch.h"

#include <bit>
#include <random>
#include <vector>

namespace ainode {
namespace {

std::vector<float> trial_words(int64_t count, bool is_int8, std::mt19937& random) {
  const auto small_bfloat16 = [&] {
    return std::bit_cast<uint32_t>(static_cast<float>(random() % 17) - 8) >> 16;
  };
  std::vector<float> words(count);
  for (float& word : words) {
    const uint32_t pair = small_bfloat16() << 16 | small_bfloat16();
    word = std::bit_cast<float>(is_int8 ? static_cast<uint32_t>(random()) : pair);
  }
  return words;
}

}  // namespace

bool agrees(MultiplyDense candidate, MultiplyDense trusted, bool is_int8) {
  constexpr int64_t kTokens = 37;
  constexpr int64_t kWords = 48;
  std::mt19937 random(kTokens);  // NOLINT(bugprone-random-generator-seed): a fixed trial.
  const std::vector<float> x = trial_words((kTokens + kTokenSlack) * kWords, is_int8, random);
  const std::vector<float> weights = trial_words(kWords * kPanelWidth, is_int8, random);
  const std::vector<TokenScale> token_scales(kTokens, {.unit = 1, .zero = 0});
  const std::vector<float> output_scales(kPanelWidth, 1);
  const std::vector<int32_t> output_sums(kPanelWidth);
  const auto result_of = [&](MultiplyDense multiply) {
    std::vector<float> y(kTokens * kPanelWidth);
    multiply({.x = x.data(),
              .weights = weights.data(),
              .y = y.data(),
              .tokens = kTokens,
              .inputs = kWords,
              .outputs = kPanelWidth,
              .epilogue = Epilogue::kStore,
              .token_scales = token_scales.data(),
              .output_scales = output_scales.data(),
              .output_sums = output_sums.data(),
              .next_panel = weights.data()});
    return y;
  };
  return result_of(candidate) == result_of(trusted);
}

#ifdef __x86_64__

std::optional<CpuKernels> kernels_for(CpuIsa isa) {
  if (isa == CpuIsa::kSse4) return CpuKernels{kFloat32Sse4};
  if (isa == CpuIsa::kAvx2) return CpuKernels{kFloat32Avx2, kInt8Avx2};
  if (isa == CpuIsa::kAvxVnni) return CpuKernels{kFloat32Avx2, kInt8AvxVnni};
  if (isa == CpuIsa::kAvx512Bw) return CpuKernels{kFloat32Avx512, kInt8Avx2};
  if (isa == CpuIsa::kAvx512Vnni) return CpuKernels{kFloat32Avx512, kInt8Avx512};
  Int8Kernels int8 = kInt8Avx512;
  Bfloat16Kernels bfloat16 = kBfloat16Avx512;
  if (isa == CpuIsa::kAmx) {
    if (!request_amx() || !agrees(kAmxProducts.multiply_int8, int8.multiply_dense, true) ||
        !agrees(kAmxProducts.multiply_bfloat16, bfloat16.multiply_dense, false)) {
      return std::nullopt;
    }
    int8.multiply_dense = kAmxProducts.multiply_int8;
    bfloat16.multiply_dense = kAmxProducts.multiply_bfloat16;
  }
  return CpuKernels{kFloat32Avx512, int8, bfloat16};
}

#else

std::optional<CpuKernels> kernels_for(CpuIsa isa) {
  if (isa == CpuIsa::kNeonDot) return CpuKernels{kFloat32Neon, kInt8NeonDot};
  return CpuKernels{kFloat32Neon};
}

#endif

}  // namespace ainode
