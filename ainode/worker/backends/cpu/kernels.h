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

// y = x W + bias, for one panel of y's columns. In a dense lowered product each float of `x` is a
// word of two or four neighbouring inputs, `inputs` counts words, and the weights are
// [words][kPanelWidth][inputs in a word].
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
  // From one panel's weights to the next one's.
  int64_t panel_floats;
  // The weights that this thread will probably need next, to fetch while it multiplies.
  const float* next_panel;
};
// A lowered product may read this many tokens past its last, whatever they hold.
inline constexpr int64_t kTokenSlack = 15;

// Each token's inputs that are not zero. A token's entries start at its number times `stride`,
// which is kNonzeroSlack more than the inputs.
struct Nonzeros {
  uint16_t* places;
  float* values;
  int32_t* counts;
  int64_t stride;
  // How many rows of a float32 panel suit the cache, beside as many again.
  int64_t band_rows;
};
inline constexpr int64_t kNonzeroSlack = 64;

using MultiplyDense = void (*)(const PanelProduct& product);
// For the tokens from `begin` to `end`.
using MultiplySparse = void (*)(const PanelProduct& product, int64_t begin, int64_t end,
                                const Nonzeros& nonzeros);

// The float32 kernels, as compiled for one instruction set. Widths are multiples of 16.
struct Float32Kernels {
  int64_t (*attention_scratch_floats)(int64_t key_count, int64_t width);
  void (*attend)(const HeadAttention& task);
  void (*rms_norm)(const float* x, const float* weight, float epsilon, int64_t width, float* out);
  // `rotary` is one entry of rotary_table.
  void (*rotate)(const float* x, const float* rotary, int64_t width, float* out);
  // In place. `factors` is one head of an entry of HeadRotations::table.
  void (*mix_pairs)(float* x, const float* factors, float gain, int64_t width);
  MultiplyDense multiply_dense;
  void (*find_nonzeros)(const PanelProduct& product, int64_t begin, int64_t end,
                        const Nonzeros& out);
  MultiplySparse multiply_sparse;
};

// In the lowered kernels, a token's inputs are a multiple of 64.

struct Int8Kernels {
  int64_t inputs_per_word;
  // Rotates each 64 inputs by a Hadamard matrix, which shares a large one out among the others.
  // Done to inputs and weights alike it changes no product, and lets int8's units be finer.
  void (*spread)(const float* x, int64_t count, float* out);
  // Rounds one token's inputs into words.
  TokenScale (*round)(const float* x, int64_t count, float* out);
  MultiplyDense multiply_dense;
  // These two are null where a dense product is as fast. The first rounds one token's nonzeros in
  // place, and the second takes weights as [inputs][kPanelWidth] bytes.
  TokenScale (*round_nonzeros)(float* values, int64_t count);
  MultiplySparse multiply_sparse;
};

struct Bfloat16Kernels {
  // Rounds one token's inputs into words.
  void (*round)(const float* x, int64_t count, float* out);
  MultiplyDense multiply_dense;
  // Two panels at once, from float32 inputs.
  MultiplySparse multiply_sparse;
};

// These take the place of AVX-512's dense products.
struct AmxKernels {
  MultiplyDense multiply_int8;
  MultiplyDense multiply_bfloat16;
};

// A build has those of its own architecture, and dispatch.h chooses among them.
extern const Float32Kernels kFloat32Sse4, kFloat32Avx2, kFloat32Avx512, kFloat32Neon;
extern const Int8Kernels kInt8Avx2, kInt8AvxVnni, kInt8Avx512, kInt8NeonDot;
extern const Bfloat16Kernels kBfloat16Avx512;
extern const AmxKernels kAmxProducts;

}  // namespace ainode
