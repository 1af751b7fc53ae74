// The int8 kernels, compiled once for each instruction set. vectors.h says what they may not use.
//
// Every instruction set rounds to the same levels and adds their products exactly, so all have the
// same accuracy.

#include "ainode/worker/backends/cpu/int8_formats.h"
#include "ainode/worker/backends/cpu/tiles.h"

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array has inline functions.
namespace ainode {
namespace {

constexpr int64_t kSpreadWidth = 64;

// The butterflies of a Hadamard transform between the lanes of one vector.
template <int kDistance = 1>
[[gnu::always_inline]] inline Floats hadamard(Floats lanes) {
  if constexpr (kDistance == kLanes) {
    return lanes;
  } else {
    const Floats signs = by_lane<kDistance>(Floats{} + 1, Floats{} - 1);
    return hadamard<2 * kDistance>(lanes * signs + exchanged<kDistance>(lanes));
  }
}

void spread(const float* x, int64_t count, float* out) {
  constexpr int64_t kVectors = kSpreadWidth / kLanes;
  for (int64_t k = 0; k < count; k += kSpreadWidth) {
    Floats parts[kVectors];
#pragma GCC unroll 16
    for (int64_t i = 0; i < kVectors; ++i) parts[i] = hadamard(load(x + k + i * kLanes));
#pragma GCC unroll 4
    for (int64_t distance = 1; distance < kVectors; distance *= 2) {
#pragma GCC unroll 16
      for (int64_t i = 0; i < kVectors; ++i) {
        if ((i & distance) != 0) continue;
        const Floats other = parts[i + distance];
        parts[i + distance] = parts[i] - other;
        parts[i] += other;
      }
    }
#pragma GCC unroll 16
    for (int64_t i = 0; i < kVectors; ++i) store(out + k + i * kLanes, parts[i] * 0.125F);
  }
}

// The 256 levels span the token's own range, so after a ReLU all are used. `count` is a multiple of
// four vectors, whose extremes are found side by side.
TokenScale scale_of(const float* x, int64_t count) {
  Floats highest[4] = {};
  Floats lowest[4] = {};
  Floats poison[4] = {};
  for (int64_t k = 0; k < count; k += 4 * kLanes) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < 4; ++i) {
      const Floats lanes = load(x + k + i * kLanes);
      highest[i] = larger(lanes, highest[i]);
      lowest[i] = smaller(lanes, lowest[i]);
      poison[i] += lanes * 0.0F;
    }
  }
  const float above =
      max_of(larger(larger(highest[0], highest[1]), larger(highest[2], highest[3])));
  const float below =
      max_of(-smaller(smaller(lowest[0], lowest[1]), smaller(lowest[2], lowest[3])));
  // An input that is not finite must show in the result, and not pass for a number.
  const float unit =
      (above + below) / 255 + 1e-30F + sum_of(poison[0] + poison[1] + poison[2] + poison[3]);
  return {unit, __builtin_bit_cast(int32_t, below / unit + kRounder) & UINT8_MAX};
}

// From 0 to 255.
int32_t level_of(float x, float factor, int32_t zero) {
  const float rounded = __builtin_fmaf(x, factor, kRounder + static_cast<float>(zero));
  const auto bits = __builtin_bit_cast(int32_t, rounded);
  constexpr auto kLeast = __builtin_bit_cast(int32_t, kRounder);
  const int32_t above_least = bits < kLeast ? 0 : bits - kLeast;
  return above_least < UINT8_MAX ? above_least : UINT8_MAX;
}

TokenScale to_int8(const float* x, int64_t count, float* out) {
  using Level [[gnu::may_alias]] = Int8::Level;
  const TokenScale scale = scale_of(x, count);
  const float factor = 1 / scale.unit;
  auto* __restrict levels = reinterpret_cast<Level*>(out);
  for (int64_t k = 0; k < count; ++k) {
    levels[k] = static_cast<Level>(level_of(x[k], factor, scale.zero) + Int8::kLowestLevel);
  }
  return {scale.unit, scale.zero + Int8::kLowestLevel};
}

#ifdef __x86_64__

// The sparse product takes two nonzeros at a time. It interleaves their rows of weights, so that a
// word holds two outputs of the first row and then the same two of the second. The inputs a and b
// become the words (a, 0, b, 0), which picks the even output, and (0, a, 0, b), for the odd one.

TokenScale nonzeros_to_int8(float* values, int64_t count) {
  using Word [[gnu::may_alias]] = uint32_t;
  const int64_t padded = (count + kSpreadWidth) / kSpreadWidth * kSpreadWidth;
  for (int64_t j = 0; j < kSpreadWidth; j += kLanes) store(values + count + j, Floats{});
  const TokenScale scale = scale_of(values, padded);
  const float factor = 1 / scale.unit;
  auto* words = reinterpret_cast<Word*>(values);
  for (int64_t i = 0; i < padded; i += 2) {
    const uint32_t pair = level_of(values[i], factor, 0) | level_of(values[i + 1], factor, 0) << 16;
    words[i] = pair;
    words[i + 1] = pair << 8;
  }
  return scale;
}

// Each vector of a row has four sums: the even and odd outputs of its low and high interleaving.
[[gnu::always_inline]] inline void add_two_rows(const float* panel, const uint16_t* places,
                                                const float* words, Integers* sums) {
  const float* first = panel + places[0] * kLineFloats;
  const float* second = panel + places[1] * kLineFloats;
#pragma GCC unroll 2
  for (int64_t j = 0; j < kLineFloats / kLanes; ++j) {
    const Floats a = load(first + j * kLanes);
    const Floats b = load(second + j * kLanes);
    const Floats low = interleave_halves<false>(a, b);
    const Floats high = interleave_halves<true>(a, b);
    add_half_empty(sums[4 * j], broadcast(words), low);
    add_half_empty(sums[4 * j + 1], broadcast(words + 1), low);
    add_half_empty(sums[4 * j + 2], broadcast(words), high);
    add_half_empty(sums[4 * j + 3], broadcast(words + 1), high);
  }
}

// The instructions interleave within each 16 bytes, so the outputs come in scattered fours.
[[gnu::always_inline]] inline void put_in_order(const Integers* sums, float* ordered) {
#pragma GCC unroll 4
  for (int64_t j = 0; j < kPanelVectors; j += 2) {
    const Integers low = interleave_words<false>(sums[j], sums[j + 1]);
    const Integers high = interleave_words<true>(sums[j], sums[j + 1]);
    float* to = ordered + j / 4 * 4 * kLanes + j % 4 * 4;
#pragma GCC unroll 4
    for (int64_t i = 0; i < kLanes; i += 4) {
      __builtin_memcpy(to + 4 * i, reinterpret_cast<const char*>(&low) + 4 * i, 16);
      __builtin_memcpy(to + 4 * i + 4, reinterpret_cast<const char*>(&high) + 4 * i, 16);
    }
  }
}

void multiply_sparse_int8(const PanelProduct& whole, int64_t begin, int64_t end,
                          const Nonzeros& found) {
  // Eight sums at once hide the instructions' latency.
  constexpr int64_t kSets = 8 / kPanelVectors;
  // Copies, which the stores cannot change.
  const PanelProduct product = whole;
  const Nonzeros nonzeros = found;
  const int64_t pace = pace_of(product, begin, end, nonzeros, 2 * kSets);
  const float* ahead = product.next_panel;
  for (int64_t token = begin; token < end; ++token) {
    const uint16_t* places = nonzeros.places + token * nonzeros.stride;
    const float* words = nonzeros.values + token * nonzeros.stride;
    const int64_t count = nonzeros.counts[token];
    prefetch(product.y + token * product.outputs, kPanelWidth);
    Integers sums[kSets * kPanelVectors] = {};
    // The padding makes a step harmless even with no nonzeros.
    int64_t i = 0;
    do {
      // The next token's nonzeros.
      __builtin_prefetch(words + nonzeros.stride + i);
      __builtin_prefetch(places + nonzeros.stride + i);
#pragma GCC unroll 2
      for (int64_t set = 0; set < kSets; ++set) {
        add_two_rows(product.weights, places + i + 2 * set, words + i + 2 * set,
                     sums + set * kPanelVectors);
      }
      __builtin_prefetch(ahead += pace, 0, 2);
    } while ((i += 2 * kSets) < count);
#pragma GCC unroll 4
    for (int64_t j = kPanelVectors; j < kSets * kPanelVectors; ++j)
      sums[j % kPanelVectors] += sums[j];
    alignas(Floats) float ordered[kPanelWidth];
    put_in_order(sums, ordered);
#pragma GCC unroll 8
    for (int64_t j = 0; j < kPanelVectors; ++j) {
      finish_vector(product, token, j, __builtin_bit_cast(Integers, load(ordered + j * kLanes)));
    }
  }
  finish_panel(product, begin, end, kPanelVectors);
}

#endif

}  // namespace

const Int8Kernels AINODE_KERNELS = {
    .inputs_per_word = sizeof(float) / sizeof(Int8::Level),
    .spread = spread,
    .round = to_int8,
    .multiply_dense = multiply_dense<Int8>,
#ifdef __x86_64__
    .round_nonzeros = nonzeros_to_int8,
    .multiply_sparse = multiply_sparse_int8,
#endif
};

}  // namespace ainode
// NOLINTEND(modernize-avoid-c-arrays)
