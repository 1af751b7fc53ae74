#pragma once

// A panel's product on Intel's AMX, whose registers are tiles of 16 rows of 16 words. `Unit` is
// the instructions, so that a test can put plain C++ in their place:
//   configure(config), release(), zero<tile>(), load<tile>(from, stride_bytes),
//   store<tile>(to, stride_bytes), add<sums, x, weights>(), and the vector type Sum.

#include "ainode/worker/backends/cpu/tiles.h"

// NOLINTBEGIN(modernize-avoid-c-arrays, misc-anonymous-namespace-in-header)
namespace ainode {
namespace {

constexpr int64_t kAmxSide = 16;
static_assert(kAmxSide - 1 <= kTokenSlack);

// The operand of LDTILECFG.
struct alignas(64) TileConfig {
  uint8_t palette;
  uint8_t start_row;
  uint8_t reserved[14];
  uint16_t row_bytes[16];
  uint8_t rows[16];
};
static_assert(sizeof(TileConfig) == 64);

constexpr TileConfig kEightFullTiles = {.palette = 1,
                                        .row_bytes = {64, 64, 64, 64, 64, 64, 64, 64},
                                        .rows = {16, 16, 16, 16, 16, 16, 16, 16}};

// The sums of 32 outputs for 16 or 32 tokens. Tiles 0 to 3 hold sums, 4 and 5 inputs, and 6 and 7
// weights. `sums` has rows of kPanelWidth.
template <typename Unit, bool kTwoHigh>
void multiply_amx_square(const float* x, int64_t inputs, const float* weights, float* sums) {
  const int64_t x_stride = inputs * int64_t{sizeof(float)};
  constexpr int64_t kStride = kPanelWidth * sizeof(float);
  Unit::template zero<0>();
  Unit::template zero<1>();
  Unit::template zero<2>();
  Unit::template zero<3>();
  for (int64_t k = 0; k < inputs; k += kAmxSide) {
    Unit::template load<4>(x + k, x_stride);
    Unit::template load<6>(weights + k * kPanelWidth, kStride);
    Unit::template add<0, 4, 6>();
    Unit::template load<7>(weights + k * kPanelWidth + kAmxSide, kStride);
    Unit::template add<1, 4, 7>();
    if constexpr (kTwoHigh) {
      Unit::template load<5>(x + kAmxSide * inputs + k, x_stride);
      Unit::template add<2, 5, 6>();
      Unit::template add<3, 5, 7>();
    }
  }
  Unit::template store<0>(sums, kStride);
  Unit::template store<1>(sums + kAmxSide, kStride);
  if constexpr (kTwoHigh) {
    Unit::template store<2>(sums + kAmxSide * kPanelWidth, kStride);
    Unit::template store<3>(sums + kAmxSide * kPanelWidth + kAmxSide, kStride);
  }
}

// It multiplies whole tiles, and drops the sums of the rows past the last token.
template <typename Unit>
void multiply_amx(const PanelProduct& whole) {
  const PanelProduct product = whole;
  alignas(64) float sums[2 * kAmxSide * kPanelWidth];
  Unit::configure(kEightFullTiles);
  for (int64_t first = 0; first < product.tokens; first += 2 * kAmxSide) {
    const int64_t left = product.tokens - first;
    const auto square =
        left > kAmxSide ? multiply_amx_square<Unit, true> : multiply_amx_square<Unit, false>;
    for (int64_t column = 0; column < kPanelWidth; column += 2 * kAmxSide) {
      square(product.x + first * product.inputs, product.inputs, product.weights + column,
             sums + column);
    }
    for (int64_t row = 0; row < left && row < 2 * kAmxSide; ++row) {
      for (int64_t j = 0; j < kPanelVectors; ++j) {
        const Floats words = load(sums + row * kPanelWidth + j * kLanes);
        finish_vector(product, first + row, j, __builtin_bit_cast(typename Unit::Sum, words));
      }
    }
  }
  Unit::release();
  finish_panel(product, 0, product.tokens, kPanelVectors);
}

}  // namespace
}  // namespace ainode
// NOLINTEND(modernize-avoid-c-arrays, misc-anonymous-namespace-in-header)
