// Compiled for AVX-512 with BF16 and VNNI. cpu_vectors.h says what it may not use.

#include "ainode/worker/backends/cpu/tiles.h"

namespace ainode {
namespace {

// As assembly, since around the intrinsics GCC copies each sum to another register and back.

struct Bfloat16 {
  using Sum = Floats;
  static void add(Sum& sum, Floats x, Floats weights) {
    asm("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(x), "v"(weights));
  }
  static Floats total(const PanelProduct&, int64_t, int64_t, Sum sum) { return sum; }
};

struct Int8 {
  using Sum = Integers;
  static void add(Sum& sum, Floats x, Floats weights) {
    asm("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(x), "v"(weights));
  }
  static Floats total(const PanelProduct& product, int64_t token, int64_t vector, Sum sum) {
    const TokenScale& scale = product.token_scales[token];
    Integers sums;
    __builtin_memcpy(&sums, product.output_sums + vector * kLanes, sizeof(sums));
    return __builtin_convertvector(sum - scale.zero * sums, Floats) * scale.unit *
           load(product.output_scales + vector * kLanes);
  }
};

void to_bfloat16(const float* x, int64_t count, float* out) {
  for (int64_t k = 0; k < count; k += 2 * kLanes) {
    store(out + k / 2,
          __builtin_bit_cast(Floats, _mm512_cvtne2ps_pbh(load(x + k + kLanes), load(x + k))));
  }
}

template <int kDistance = kLanes / 2>
[[gnu::always_inline]] inline Floats hadamard(Floats lanes) {
  if constexpr (kDistance == 0) {
    return lanes;
  } else {
    const Floats other = exchanged<kDistance>(lanes);
    return hadamard<kDistance / 2>(by_lane<kDistance>(other + lanes, other - lanes));
  }
}

void spread(const float* x, int64_t count, float* out) {
  for (int64_t k = 0; k < count; k += 4 * kLanes) {
    const auto part = [&](int64_t i) { return hadamard(load(x + k + i * kLanes) * 0.125F); };
    const Floats a = part(0);
    const Floats b = part(1);
    const Floats c = part(2);
    const Floats d = part(3);
    store(out + k, (a + b) + (c + d));
    store(out + k + kLanes, (a - b) + (c - d));
    store(out + k + 2 * kLanes, (a + b) - (c + d));
    store(out + k + 3 * kLanes, (a - b) - (c - d));
  }
}

// The 256 levels span the token's own range, so after a ReLU all are used.
TokenScale to_int8(const float* x, int64_t count, float* out) {
  Floats highest = {};
  Floats lowest = {};
  for (int64_t k = 0; k < count; k += kLanes) {
    const Floats lanes = load(x + k);
    highest = lanes > highest ? lanes : highest;
    lowest = lanes < lowest ? lanes : lowest;
  }
  const float below = max_of(-lowest);
  const float unit = (max_of(highest) + below) / 255 + 1e-30F;
  const float factor = 1 / unit;
  // The mask matters only for an infinity.
  const int32_t zero = _mm_cvtss_si32(_mm_set_ss(below * factor)) & UINT8_MAX;
  Floats poison = {};
  for (int64_t k = 0; k < count; k += kLanes) {
    const Floats scaled = load(x + k) * factor;
    poison += scaled * 0.0F;
    Integers levels =
        __builtin_bit_cast(Integers, _mm512_maskz_cvtps_epi32(UINT16_MAX, scaled)) + zero;
    levels = levels < 0 ? Integers{} : levels;
    const __m128i bytes =
        _mm512_maskz_cvtusepi32_epi8(UINT16_MAX, __builtin_bit_cast(__m512i, levels));
    __builtin_memcpy(out + k / 4, &bytes, sizeof(bytes));
  }
  // An input that is not finite must show in the result, and not pass for a number.
  return {unit + sum_of(poison), zero};
}

// A word has an output of the first panel in its low half, and of the second in its high half.
struct Bfloat16Pairs {
  static constexpr int64_t kPanels = 2;
  static Floats weights(Floats words, int64_t panel) {
    const auto bits = __builtin_bit_cast(Integers, words);
    return __builtin_bit_cast(Floats, panel == 0 ? bits << 16 : bits & ~0xFFFF);
  }
};

}  // namespace

const LoweredKernels kLoweredKernels = {spread,
                                        to_bfloat16,
                                        to_int8,
                                        multiply_dense<Bfloat16>,
                                        multiply_dense<Int8>,
                                        multiply_sparse<Bfloat16Pairs>};

}  // namespace ainode
