// AMX's tile loop, on a model of the instructions as Intel's manual defines them. No emulator that
// can be installed has them.

#include <array>
#include <bit>
#include <cstring>

#include "ainode/worker/backends/cpu/amx_tiles.h"
#include "tests/worker/kernels/checks.h"

namespace ainode::test {
namespace {

using Tile = std::array<std::array<uint32_t, 16>, 16>;

// Adds the products within one word of inputs and one of weights to a sum, all given as bits.
uint32_t add_bytes(uint32_t sum, uint32_t x, uint32_t weights) {
  for (int shift = 0; shift < 32; shift += 8) {
    sum += static_cast<uint8_t>(x >> shift) * static_cast<int8_t>(weights >> shift);
  }
  return sum;
}

uint32_t add_bfloat16(uint32_t sum, uint32_t x, uint32_t weights) {
  const auto as_float = [](uint32_t bits) { return std::bit_cast<float>(bits); };
  return std::bit_cast<uint32_t>(as_float(sum) + as_float(x << 16) * as_float(weights << 16) +
                                 as_float(x >> 16 << 16) * as_float(weights >> 16 << 16));
}

template <typename SumVector, auto kAdd>
struct ModelUnit {
  using Sum = SumVector;

  static void configure(const TileConfig& config) {
    std::array<uint8_t, 64> bytes{};
    std::memcpy(bytes.data(), &config, bytes.size());
    // The palette, then each tile's bytes in a row from offset 16, and its rows from offset 48.
    std::array<uint8_t, 64> expected{1};
    for (size_t i = 0; i < tiles.size(); ++i) {
      expected[16 + 2 * i] = 64;
      expected[48 + i] = 16;
    }
    is_configured = bytes == expected;
  }
  static void release() { is_configured = false; }
  static Tile& tile(int number) {
    if (!is_configured) fail(ErrorCode::kInternal, "a tile is used with no valid configuration");
    return tiles.at(number);
  }

  template <int kTile>
  static void zero() {
    tile(kTile) = {};
  }
  template <int kTile>
  static void load(const float* from, int64_t stride_bytes) {
    for (int row = 0; row < 16; ++row)
      std::memcpy(tile(kTile)[row].data(), from + row * stride_bytes / 4, 64);
  }
  template <int kTile>
  static void store(float* to, int64_t stride_bytes) {
    for (int row = 0; row < 16; ++row)
      std::memcpy(to + row * stride_bytes / 4, tile(kTile)[row].data(), 64);
  }
  template <int kSums, int kX, int kWeights>
  static void add() {
    static_assert(kSums != kX && kSums != kWeights && kX != kWeights);
    for (int m = 0; m < 16; ++m) {
      for (int n = 0; n < 16; ++n) {
        uint32_t& sum = tile(kSums)[m][n];
        for (int k = 0; k < 16; ++k) sum = kAdd(sum, tile(kX)[m][k], tile(kWeights)[k][n]);
      }
    }
  }

  static inline std::array<Tile, 8> tiles{};
  static inline bool is_configured = false;
};

// The plain loop of tiles.h, with the same arithmetic.
template <typename SumVector, auto kAdd>
struct PlainFormat : WholeWords {
  using Sum = SumVector;
  static void add(Sum& sum, Floats x, Floats weights) {
    using Words = std::array<uint32_t, kLanes>;
    auto words = std::bit_cast<Words>(sum);
    for (int i = 0; i < kLanes; ++i)
      words[i] = kAdd(words[i], std::bit_cast<Words>(x)[i], std::bit_cast<Words>(weights)[i]);
    sum = std::bit_cast<Sum>(words);
  }
};

uint32_t add_without_signs(uint32_t sum, uint32_t x, uint32_t weights) {
  return add_bytes(sum, x, weights & 0x7F7F7F7F);
}

}  // namespace

void check_amx_tile_loop() {
  const MultiplyDense plain_int8 = multiply_dense<PlainFormat<Integers, add_bytes>>;
  if (!agrees(multiply_amx<ModelUnit<Integers, add_bytes>>, plain_int8, true) ||
      !agrees(multiply_amx<ModelUnit<Floats, add_bfloat16>>,
              multiply_dense<PlainFormat<Floats, add_bfloat16>>, false)) {
    fail(ErrorCode::kInternal, "AMX's tile loop differs from the plain one");
  }
  if (agrees(multiply_amx<ModelUnit<Integers, add_without_signs>>, plain_int8, true)) {
    fail(ErrorCode::kInternal, "the check at start passes a unit that loses the weights' signs");
  }
}

CpuKernels with_modelled_amx(CpuKernels kernels) {
  if (kernels.int8) kernels.int8->multiply_dense = multiply_amx<ModelUnit<Integers, add_bytes>>;
  if (kernels.bfloat16)
    kernels.bfloat16->multiply_dense = multiply_amx<ModelUnit<Floats, add_bfloat16>>;
  return kernels;
}

}  // namespace ainode::test
