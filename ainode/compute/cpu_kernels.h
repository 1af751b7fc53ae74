#pragma once

#include <cstdint>

namespace ainode {

// One head of one segment. Tensor pointers are already offset to the head's first channel.
struct HeadAttention {
  struct Tokens {
    const float* data;
    int64_t stride;
    const int32_t* numbers;
    int64_t count;
    const int32_t* positions;
  };
  Tokens queries;
  Tokens keys;
  const float* values;
  int64_t value_stride;
  float* out;
  int64_t out_stride;
  int64_t width;
  // rotary_table, or null.
  const float* rotary;
  // The entry for distance 0, or null.
  const float* bias;
  int64_t bias_reach;
  // Aligned to 64 bytes.
  float* scratch;
};

// Widths are multiples of 16.
struct CpuKernels {
  int64_t (*attention_scratch_floats)(int64_t key_count, int64_t width);
  void (*attend)(const HeadAttention& task);
  void (*rms_norm)(const float* x, const float* weight, float epsilon, int64_t width, float* out);
};

extern const CpuKernels kCpuKernelsV2;
extern const CpuKernels kCpuKernelsV3;
extern const CpuKernels kCpuKernelsV4;

}  // namespace ainode
