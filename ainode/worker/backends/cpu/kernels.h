#pragma once

#include <cstdint>

// The CPU's vector kernels, on raw pointers. They are compiled once for each instruction set.
namespace ainode {

// The arguments of attention for one head of one segment. Tensor pointers are already offset to the
// head's first channel.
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

// What a product does with its result: store it, store an activation of it, or add it to `y`.
enum class Epilogue : uint8_t { kStore, kRelu, kSilu, kAdd };

// How one token's inputs are quantised to int8: a byte stands for `unit` * (byte - `zero`).
struct TokenScale {
  float unit;
  int32_t zero;
};

// y = x W + bias, for one panel of y's columns. In a lowered product each float of `x` and
// `weights` is a word of two or four neighbouring inputs, and `inputs` counts words.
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
  Epilogue epilogue;
  // For int8 only: a scale for each token; and for each output, the unit of its quantised weights
  // and their sum.
  const TokenScale* token_scales;
  const float* output_scales;
  const int32_t* output_sums;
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

using MultiplyDense = void (*)(const PanelProduct& product, const float* next_panel);
// For the tokens from `begin` to `end`.
using MultiplySparse = void (*)(const PanelProduct& product, int64_t begin, int64_t end,
                                const Nonzeros& nonzeros);

// The float32 kernels, as compiled for one instruction set. Widths are multiples of 16.
struct CpuKernels {
  int64_t (*attention_scratch_floats)(int64_t key_count, int64_t width);
  void (*attend)(const HeadAttention& task);
  void (*rms_norm)(const float* x, const float* weight, float epsilon, int64_t width, float* out);
  // `rotary` is one entry of rotary_table.
  void (*rotate)(const float* x, const float* rotary, int64_t width, float* out);
  MultiplyDense multiply_dense;
  void (*find_nonzeros)(const PanelProduct& product, int64_t begin, int64_t end,
                        const Nonzeros& out);
  MultiplySparse multiply_sparse;
};

extern const CpuKernels kCpuKernelsV2;
extern const CpuKernels kCpuKernelsV3;
extern const CpuKernels kCpuKernelsV4;

// The bfloat16 and int8 kernels, which need AVX-512.
struct LoweredKernels {
  // Rotates each 64 inputs by a Hadamard matrix, which shares a large one out among the others.
  // Done to inputs and weights alike it changes no product, and lets int8's units be finer.
  void (*spread)(const float* x, int64_t count, float* out);
  // Both round one token's inputs, which are a multiple of 64, into words.
  void (*to_bfloat16)(const float* x, int64_t count, float* out);
  TokenScale (*to_int8)(const float* x, int64_t count, float* out);
  MultiplyDense multiply_bfloat16;
  MultiplyDense multiply_int8;
  // Two panels at once, from float32 inputs.
  MultiplySparse multiply_sparse_bfloat16;
};

extern const LoweredKernels kLoweredKernels;

}  // namespace ainode
