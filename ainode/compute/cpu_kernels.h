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
  bool is_causal;
  // Aligned to 64 bytes.
  float* scratch;
};

// A panel is this many outputs of a linear layer, with its weights as [inputs][kPanelWidth].
inline constexpr int64_t kPanelWidth = 64;

// y = x W + bias, for one panel of y's columns.
struct PanelProduct {
  const float* x;
  const float* weights;
  // Or null.
  const float* bias;
  float* y;
  int64_t tokens;
  int64_t inputs;
  // Of the whole layer.
  int64_t outputs;
  bool adds_to_y;
  bool applies_relu;
};

// Each token's inputs that are not zero. A token's entries start at its number times `stride`,
// which is kNonzeroSlack more than the inputs.
struct Nonzeros {
  uint16_t* places;
  float* values;
  int32_t* counts;
  int64_t stride;
};
inline constexpr int64_t kNonzeroSlack = 48;

// Widths are multiples of 16.
struct CpuKernels {
  int64_t (*attention_scratch_floats)(int64_t key_count, int64_t width);
  void (*attend)(const HeadAttention& task);
  void (*rms_norm)(const float* x, const float* weight, float epsilon, int64_t width, float* out);
  void (*multiply_dense)(const PanelProduct& product, const float* next_panel);
  // Both take the tokens from `begin` to `end`.
  void (*find_nonzeros)(const PanelProduct& product, int64_t begin, int64_t end,
                        const Nonzeros& out);
  void (*multiply_sparse)(const PanelProduct& product, int64_t begin, int64_t end,
                          const Nonzeros& nonzeros);
};

extern const CpuKernels kCpuKernelsV2;
extern const CpuKernels kCpuKernelsV3;
extern const CpuKernels kCpuKernelsV4;

}  // namespace ainode
