#include <algorithm>
#include <memory>
#include <numeric>

#include "tests/worker/kernels/checks.h"

namespace ainode::test {
namespace {

constexpr int64_t kWidth = 32;
constexpr int64_t kReach = 3;

double rotated(const float* x, const float* rotary, int64_t j) {
  constexpr int64_t kHalf = kWidth / 2;
  const double other = j < kHalf ? -x[j + kHalf] : x[j - kHalf];
  return x[j] * rotary[j % kHalf] + other * rotary[kHalf + j % kHalf];
}

void check_attention(const Float32Kernels& kernels, int64_t tokens, bool is_causal) {
  const std::vector<float> queries = noise(tokens * kWidth, 1);
  const std::vector<float> keys = noise(tokens * kWidth, 2);
  const std::vector<float> values = noise(tokens * kWidth, 3);
  const std::vector<float> bias = noise(2 * kReach + 1, 4);
  std::vector<float> rotary = noise(tokens * kWidth, 5);
  for (float& factor : rotary) factor /= 2;
  std::vector<int32_t> numbers(tokens);
  std::iota(numbers.begin(), numbers.end(), 0);
  std::vector<float> out(tokens * kWidth);
  std::vector<float> space(kernels.attention_scratch_floats(tokens, kWidth) + 16);
  void* scratch = space.data();
  size_t room = space.size() * sizeof(float);
  kernels.attend({.queries = {queries.data(), kWidth, numbers.data(), tokens, numbers.data()},
                  .keys = {keys.data(), kWidth, numbers.data(), tokens, numbers.data()},
                  .values = values.data(),
                  .value_stride = kWidth,
                  .out = out.data(),
                  .out_stride = kWidth,
                  .width = kWidth,
                  .rotary = rotary.data(),
                  .bias = &bias[kReach],
                  .bias_reach = kReach,
                  .is_causal = is_causal,
                  .scratch = static_cast<float*>(std::align(64, 1, scratch, room))});

  for (int64_t query = 0; query < tokens; ++query) {
    std::vector<double> sums(kWidth);
    double total = 0;
    for (int64_t key = 0; key < (is_causal ? query + 1 : tokens); ++key) {
      double score = bias[kReach + std::clamp(key - query, -kReach, kReach)];
      for (int64_t j = 0; j < kWidth; ++j) {
        score += rotated(&queries[query * kWidth], &rotary[query * kWidth], j) *
                 rotated(&keys[key * kWidth], &rotary[key * kWidth], j);
      }
      total += std::exp(score);
      for (int64_t j = 0; j < kWidth; ++j) sums[j] += std::exp(score) * values[key * kWidth + j];
    }
    for (int64_t j = 0; j < kWidth; ++j) {
      expect_near("attention", out[query * kWidth + j], sums[j] / total, 2e-5);
    }
  }
}

}  // namespace

void check_attention_and_norms(const Float32Kernels& kernels) {
  for (const int64_t tokens : {1, 8, 17, 36, 70}) {
    for (const bool is_causal : {false, true}) check_attention(kernels, tokens, is_causal);
  }
  const std::vector<float> x = noise(kWidth, 6);
  const std::vector<float> weight = noise(kWidth, 7);
  std::vector<float> out(kWidth);
  kernels.rms_norm(x.data(), weight.data(), 0.5F, kWidth, out.data());
  const double root =
      std::sqrt(std::inner_product(x.begin(), x.end(), x.begin(), 0.0) / kWidth + 0.5);
  for (int64_t j = 0; j < kWidth; ++j)
    expect_near("the norm", out[j], x[j] * weight[j] / root, 1e-5);
}

}  // namespace ainode::test
