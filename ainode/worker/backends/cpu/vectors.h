#pragma once

// For the files that are compiled once for each instruction set. They must share no inline
// function, so they use no other header's, and these have no linkage: the linker would keep one
// copy, perhaps one that this processor cannot run.

#ifdef __x86_64__
// Always inlined, so they leave no copy.
#include <immintrin.h>
#endif

#include <cstdint>

// NOLINTBEGIN(modernize-use-std-numbers, misc-anonymous-namespace-in-header)
namespace ainode {
namespace {

#ifdef __AVX512F__
constexpr int64_t kLanes = 16;
#elif defined(__AVX2__)
constexpr int64_t kLanes = 8;
#else
constexpr int64_t kLanes = 4;
#endif

using Floats = float __attribute__((vector_size(kLanes * sizeof(float))));
using Integers = int32_t __attribute__((vector_size(kLanes * sizeof(float))));

inline Floats load(const float* from) {
  Floats lanes;
  __builtin_memcpy(&lanes, from, sizeof(lanes));
  return lanes;
}

inline void store(float* to, Floats lanes) { __builtin_memcpy(to, &lanes, sizeof(lanes)); }

constexpr int64_t kLineFloats = 16;

// Asks for `count` floats to be brought to the cache. They need not exist.
inline void prefetch(const float* from, int64_t count) {
  for (int64_t j = 0; j < count; j += kLineFloats) __builtin_prefetch(from + j);
}

// As bits, since a word may be no float.
inline Floats broadcast(const float* from) {
  int32_t word = 0;
  __builtin_memcpy(&word, from, sizeof(word));
  return __builtin_bit_cast(Floats, Integers{} + word);
}

// Lane i of the result is lane i ^ kDistance.
template <int kDistance>
Floats exchanged(Floats lanes) {
#define AINODE_FOUR(i) \
  (i) ^ kDistance, ((i) + 1) ^ kDistance, ((i) + 2) ^ kDistance, ((i) + 3) ^ kDistance
#ifdef __AVX512F__
  return __builtin_shufflevector(lanes, lanes, AINODE_FOUR(0), AINODE_FOUR(4), AINODE_FOUR(8),
                                 AINODE_FOUR(12));
#elif defined(__AVX2__)
  return __builtin_shufflevector(lanes, lanes, AINODE_FOUR(0), AINODE_FOUR(4));
#else
  return __builtin_shufflevector(lanes, lanes, AINODE_FOUR(0));
#endif
#undef AINODE_FOUR
}

// Takes the lanes whose number has the bit kDistance from `high`, and the others from `low`.
template <int kDistance>
Floats by_lane(Floats low, Floats high) {
  Integers lanes = {};
  for (int i = 0; i < kLanes; ++i) lanes[i] = i;
  return (lanes & kDistance) != 0 ? high : low;
}

template <int kDistance = kLanes / 2>
float fold(Floats lanes, auto combine) {
  if constexpr (kDistance == 0) {
    return lanes[0];
  } else {
    return fold<kDistance / 2>(combine(lanes, exchanged<kDistance>(lanes)), combine);
  }
}

inline float sum_of(Floats lanes) {
  return fold(lanes, [](Floats a, Floats b) { return a + b; });
}

inline int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
inline Floats larger(Floats a, Floats b) { return a > b ? a : b; }
inline Floats smaller(Floats a, Floats b) { return a < b ? a : b; }

inline float max_of(Floats lanes) { return fold(lanes, larger); }

// Adding this to a small number leaves the nearest integer in the low bits.
constexpr float kRounder = 0x1.8p23F;

// e^x for x <= 0, as 2^n e^r with |r| <= ln(2) / 2. Tiny results are 0, since denormals are slow.
inline Floats exponential(Floats x) {
  constexpr float kLowest = -60;
  constexpr float kLog2OfE = 0x1.715476p0F;
  // ln(2) in two parts, of which the first times n is exact.
  constexpr float kLn2High = 0x1.62ep-1F;
  constexpr float kLn2Low = 0x1.0bfbe8p-15F;
  const Floats zero = {};
  const Floats bounded = x < kLowest ? zero : x;
  const Floats n = (bounded * kLog2OfE + kRounder) - kRounder;
  const Floats r = bounded - n * kLn2High - n * kLn2Low;
  Floats series = r * (1.0F / 5040) + 1.0F / 720;
  series = ((series * r + 1.0F / 120) * r + 1.0F / 24) * r + 1.0F / 6;
  series = ((series * r + 0.5F) * r + 1) * r + 1;
  const Integers power = (__builtin_convertvector(n, Integers) + 127) << 23;
  return x < kLowest ? zero : series * __builtin_bit_cast(Floats, power);
}

inline Floats silu(Floats x) {
  const Floats small = exponential(x < 0 ? x : -x);
  return (x < 0 ? x * small : x) / (1 + small);
}

}  // namespace
}  // namespace ainode
// NOLINTEND(modernize-use-std-numbers, misc-anonymous-namespace-in-header)
