#pragma once

// The instructions that multiply int8 on each processor, as a Format of tiles.h. An input's level,
// from 0 to 255, is stored as a `Level` with `kLowestLevel` added.
//
// They are assembly, since around the intrinsics GCC copies each sum to another register and back.

#include "ainode/worker/backends/cpu/tiles.h"

// NOLINTBEGIN(misc-anonymous-namespace-in-header)
namespace ainode {
namespace {

#ifdef __aarch64__

struct Int8 : WholeWords {
  using Sum = Integers;
  using Level = int8_t;
  static constexpr int32_t kLowestLevel = -128;
  static void add(Sum& sum, Floats x, Floats weights) {
    asm("sdot %0.4s, %1.16b, %2.16b" : "+w"(sum) : "w"(x), "w"(weights));
  }
};

#elif defined(__AVX512VNNI__) || defined(__AVXVNNI__)

struct Int8 : WholeWords {
  using Sum = Integers;
  using Level = uint8_t;
  static constexpr int32_t kLowestLevel = 0;
  static void add(Sum& sum, Floats x, Floats weights) {
#ifdef __AVX512VNNI__
    asm("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(x), "v"(weights));
#else
    // Without the prefix it would be the encoding of AVX-512, which these processors lack.
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum) : "x"(x), "x"(weights));
#endif
  }
};

// For four bytes of inputs, of which one in each pair is zero.
inline void add_half_empty(Integers& sum, Floats x, Floats weights) { Int8::add(sum, x, weights); }

#else

// AVX2's product of bytes saturates when it adds two large ones, so both sides are widened to 16
// bits: the inputs as they are rounded, and the weights as they are loaded.
struct Int8 {
  using Sum = Integers;
  using Level = int16_t;
  static constexpr int32_t kLowestLevel = 0;
  static constexpr int64_t kRowFloats = kPanelWidth / 2;
  static Floats weights(const float* row, int64_t vector) {
    __m128i bytes;
    __builtin_memcpy(&bytes, row + vector * kLanes / 2, sizeof(bytes));
    return __builtin_bit_cast(Floats, _mm256_cvtepi8_epi16(bytes));
  }
  static void add(Sum& sum, Floats x, Floats weights) {
    Integers products;
    asm("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
        : "+x"(sum), "=&x"(products)
        : "x"(x), "x"(weights));
  }
};

// For four bytes of inputs, of which one in each pair is zero. So nothing saturates.
inline void add_half_empty(Integers& sum, Floats x, Floats weights) {
  const __m256i halves =
      _mm256_maddubs_epi16(__builtin_bit_cast(__m256i, x), __builtin_bit_cast(__m256i, weights));
  Int8::add(sum, __builtin_bit_cast(Floats, halves),
            __builtin_bit_cast(Floats, _mm256_set1_epi16(1)));
}

#endif

#ifdef __x86_64__

// These interleave the pieces of two vectors, from the low or the high half of each 16 bytes. The
// pieces are halves of words in the first, and words in the second.
template <bool kHigh>
Floats interleave_halves(Floats a, Floats b) {
  Floats both;
  if constexpr (kHigh) {
    asm("vpunpckhwd %2, %1, %0" : "=v"(both) : "v"(a), "v"(b));
  } else {
    asm("vpunpcklwd %2, %1, %0" : "=v"(both) : "v"(a), "v"(b));
  }
  return both;
}

template <bool kHigh>
Integers interleave_words(Integers a, Integers b) {
  Integers both;
  if constexpr (kHigh) {
    asm("vpunpckhdq %2, %1, %0" : "=v"(both) : "v"(a), "v"(b));
  } else {
    asm("vpunpckldq %2, %1, %0" : "=v"(both) : "v"(a), "v"(b));
  }
  return both;
}

#endif

}  // namespace
}  // namespace ainode
// NOLINTEND(misc-anonymous-namespace-in-header)
