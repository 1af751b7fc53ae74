#pragma once

// The products of one panel, for any format of its 32-bit words.

#include "ainode/worker/backends/cpu/kernels.h"
#include "ainode/worker/backends/cpu/vectors.h"

// NOLINTBEGIN(modernize-avoid-c-arrays, misc-anonymous-namespace-in-header)
namespace ainode {
namespace {

constexpr int64_t kPanelVectors = kPanelWidth / kLanes;
constexpr int64_t kLineFloats = 16;
// A tile is as many tokens and outputs as the registers hold sums for.
constexpr int64_t kTileTokens = 6;
constexpr int64_t kTileVectors = kLanes == 16 ? kPanelVectors : 2;
// How many nonzeros ahead the weights are fetched.
constexpr int64_t kLookAhead = 12;
static_assert(kLookAhead + kLanes <= kNonzeroSlack);

[[gnu::always_inline]] inline void finish_vector(const PanelProduct& product, int64_t token,
                                                 int64_t vector, Floats sum) {
  float* y = product.y + token * product.outputs + vector * kLanes;
  if (product.bias != nullptr) sum += load(product.bias + vector * kLanes);
  if (product.epilogue == Epilogue::kRelu) sum = sum < 0 ? Floats{} : sum;
  store(y, product.epilogue == Epilogue::kAdd ? load(y) + sum : sum);
}

// In a pass of its own, which keeps the tiles' code small. The panel is still in the cache.
inline void finish_panel(const PanelProduct& product, int64_t begin, int64_t end, int64_t vectors) {
  if (product.epilogue != Epilogue::kSilu) return;
  for (int64_t token = begin; token < end; ++token) {
    float* y = product.y + token * product.outputs;
    for (int64_t j = 0; j < vectors * kLanes; j += kLanes) store(y + j, silu(load(y + j)));
  }
}

// For each input it also asks memory for the line at `ahead`, which then moves on by `pace`.
template <typename Format, int64_t kTokens>
void multiply_tile(const PanelProduct& whole, int64_t first, int64_t count, const float* ahead,
                   int64_t pace) {
  if constexpr (kTokens > 1) {
    if (count < kTokens)
      return multiply_tile<Format, kTokens - 1>(whole, first, count, ahead, pace);
  }
  // A copy, which the stores cannot change.
  const PanelProduct product = whole;
  const float* x = product.x + first * product.inputs;
  for (int64_t left = 0; left < kPanelVectors; left += kTileVectors) {
    const float* weights = product.weights + left * kLanes;
    typename Format::Sum sums[kTokens * kTileVectors] = {};
    for (int64_t k = 0; k < product.inputs; ++k) {
      __builtin_prefetch(ahead + k * pace, 0, 2);
#pragma GCC unroll 24
      for (int64_t i = 0; i < kTokens * kTileVectors; ++i) {
        Format::add(sums[i], broadcast(x + i / kTileVectors * product.inputs + k),
                    load(weights + k * kPanelWidth + i % kTileVectors * kLanes));
      }
    }
#pragma GCC unroll 24
    for (int64_t i = 0; i < kTokens * kTileVectors; ++i) {
      const int64_t token = first + i / kTileVectors;
      const int64_t vector = left + i % kTileVectors;
      finish_vector(product, token, vector, Format::total(product, token, vector, sums[i]));
    }
  }
}

// The next panel is fetched evenly over this one's time, so that memory and arithmetic overlap.
template <typename Format>
void multiply_dense(const PanelProduct& product, const float* next_panel) {
  const int64_t tiles = (product.tokens + kTileTokens - 1) / kTileTokens;
  const int64_t even_pace = (kPanelWidth + tiles - 1) / tiles;
  const int64_t pace = even_pace < kLineFloats ? even_pace : kLineFloats;
  for (int64_t tile = 0; tile < tiles; ++tile) {
    const int64_t first = product.tokens * tile / tiles;
    const int64_t end = product.tokens * (tile + 1) / tiles;
    multiply_tile<Format, kTileTokens>(product, first, end - first,
                                       next_panel + tile * pace * product.inputs, pace);
    finish_panel(product, first, end, kPanelVectors);
  }
}

// Each word holds a weight of Format::kPanels panels.
template <typename Format>
void multiply_sparse(const PanelProduct& product, int64_t begin, int64_t end,
                     const Nonzeros& nonzeros) {
  constexpr int64_t kVectors = Format::kPanels * kPanelVectors;
  for (int64_t token = begin; token < end; ++token) {
    const uint16_t* places = nonzeros.places + token * nonzeros.stride;
    const float* values = nonzeros.values + token * nonzeros.stride;
    const int64_t count = nonzeros.counts[token];
    Floats sums[kVectors] = {};
    for (int64_t i = 0; i < count; ++i) {
      const float* later = product.weights + places[i + kLookAhead] * kPanelWidth;
      for (int64_t j = 0; j < kPanelWidth; j += kLineFloats) __builtin_prefetch(later + j);
      const float* words = product.weights + places[i] * kPanelWidth;
#pragma GCC unroll 16
      for (int64_t j = 0; j < kVectors; ++j) {
        sums[j] += values[i] *
                   Format::weights(load(words + j % kPanelVectors * kLanes), j / kPanelVectors);
      }
    }
#pragma GCC unroll 16
    for (int64_t j = 0; j < kVectors; ++j) finish_vector(product, token, j, sums[j]);
  }
  finish_panel(product, begin, end, kVectors);
}

}  // namespace
}  // namespace ainode
// NOLINTEND(modernize-avoid-c-arrays, misc-anonymous-namespace-in-header)
