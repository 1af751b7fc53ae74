// The bfloat16 kernels, compiled for AVX-512 with BF16. vectors.h says what they may not use.

#include "ainode/worker/backends/cpu/tiles.h"

namespace ainode {
namespace {

struct Bfloat16 : WholeWords {
  using Sum = Floats;
  // As assembly, since around the intrinsic GCC copies each sum to another register and back.
  static void add(Sum& sum, Floats x, Floats weights) {
    asm("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(x), "v"(weights));
  }
};

void to_bfloat16(const float* x, int64_t count, float* out) {
  for (int64_t k = 0; k < count; k += 2 * kLanes) {
    store(out + k / 2,
          __builtin_bit_cast(Floats, _mm512_cvtne2ps_pbh(load(x + k + kLanes), load(x + k))));
  }
}

// A word has an output of the first panel in its low half, and of the second in its high half.
struct Bfloat16Pairs {
  static constexpr int64_t kPanels = 2;
  static Floats widen(Floats words, int64_t panel) {
    const auto bits = __builtin_bit_cast(Integers, words);
    return __builtin_bit_cast(Floats, panel == 0 ? bits << 16 : bits & ~0xFFFF);
  }
};

}  // namespace

const Bfloat16Kernels kBfloat16Avx512 = {to_bfloat16, multiply_dense<Bfloat16>,
                                         multiply_sparse<Bfloat16Pairs>};

}  // namespace ainode
