#pragma once

// The products of one panel, for any format of its 32-bit words. A dense product's Format has:
//   Sum              Floats or Integers
//   kRowFloats       the size of the weights that one word of inputs meets
//   weights(row, i)  the i-th vector of those
//   add(sum, x, w)   adds the products within each word of x and w to that lane of the sum

#include "ainode/worker/backends/cpu/kernels.h"
#include "ainode/worker/backends/cpu/vectors.h"

// NOLINTBEGIN(modernize-avoid-c-arrays, misc-anonymous-namespace-in-header)
namespace ainode {
namespace {

constexpr int64_t kPanelVectors = kPanelWidth / kLanes;
// A tile is as many tokens and outputs as the registers hold sums for.
constexpr int64_t kTileTokens = 6;
#if defined(__AVX512F__) || defined(__aarch64__)
constexpr int64_t kTileVectors = 4;
#else
constexpr int64_t kTileVectors = 2;
#endif
// How many nonzeros ahead the weights are fetched.
constexpr int64_t kLookAhead = 12;
static_assert(kLookAhead + kLanes <= kNonzeroSlack);

// For a Format whose weights are loaded as they lie.
struct WholeWords {
  static constexpr int64_t kRowFloats = kPanelWidth;
  static Floats weights(const float* row, int64_t vector) { return load(row + vector * kLanes); }
};

[[gnu::always_inline]] inline void finish_vector(const PanelProduct& product, int64_t token,
                                                 int64_t vector, Floats sum) {
  float* y = product.y + token * product.outputs + vector * kLanes;
  if (product.bias != nullptr) sum += load(product.bias + vector * kLanes);
  if (product.epilogue == Epilogue::kRelu) sum = sum < 0 ? Floats{} : sum;
  store(y, product.epilogue == Epilogue::kAdd ? load(y) + sum : sum);
}

// For a sum of int8 levels.
[[gnu::always_inline]] inline void finish_vector(const PanelProduct& product, int64_t token,
                                                 int64_t vector, Integers sum) {
  const TokenScale& scale = product.token_scales[token];
  Integers weight_sums;
  __builtin_memcpy(&weight_sums, product.output_sums + vector * kLanes, sizeof(weight_sums));
  finish_vector(product, token, vector,
                __builtin_convertvector(sum - scale.zero * weight_sums, Floats) * scale.unit *
                    load(product.output_scales + vector * kLanes));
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
  // The outputs have mostly left the cache, and can come back while the sums are worked out.
  for (int64_t token = first; token < first + kTokens; ++token)
    prefetch(product.y + token * product.outputs, kPanelWidth);
  for (int64_t left = 0; left < kPanelVectors; left += kTileVectors) {
    typename Format::Sum sums[kTokens * kTileVectors] = {};
    for (int64_t k = 0; k < product.inputs; ++k) {
      __builtin_prefetch(ahead + k * pace, 0, 2);
#pragma GCC unroll 24
      for (int64_t i = 0; i < kTokens * kTileVectors; ++i) {
        Format::add(
            sums[i], broadcast(x + i / kTileVectors * product.inputs + k),
            Format::weights(product.weights + k * Format::kRowFloats, left + i % kTileVectors));
      }
    }
#pragma GCC unroll 24
    for (int64_t i = 0; i < kTokens * kTileVectors; ++i) {
      finish_vector(product, first + i / kTileVectors, left + i % kTileVectors, sums[i]);
    }
  }
}

// The next panel is fetched evenly over this one's time, so that memory and arithmetic overlap.
template <typename Format>
void multiply_dense(const PanelProduct& product) {
  const int64_t tiles = (product.tokens + kTileTokens - 1) / kTileTokens;
  const int64_t pace = least((Format::kRowFloats + tiles - 1) / tiles, kLineFloats);
  for (int64_t tile = 0; tile < tiles; ++tile) {
    const int64_t first = product.tokens * tile / tiles;
    const int64_t end = product.tokens * (tile + 1) / tiles;
    multiply_tile<Format, kTileTokens>(product, first, end - first,
                                       product.next_panel + tile * pace * product.inputs, pace);
    finish_panel(product, first, end, kPanelVectors);
  }
}

// A sparse product reads rows of weights in no order that the hardware could foresee. So it fetches
// the weights that it will need next, evenly over the steps that it takes on the present ones.
// Returns how many floats to move on in a step.
inline int64_t pace_of(const PanelProduct& product, int64_t begin, int64_t end,
                       const Nonzeros& nonzeros, int64_t nonzeros_in_step) {
  int64_t steps = 1;
  for (int64_t token = begin; token < end; ++token)
    steps += nonzeros.counts[token] / nonzeros_in_step;
  return least(product.panel_floats / steps + 1, kLineFloats);
}

// The most tokens whose unfinished sums a sparse product keeps.
constexpr int64_t kSparseTokens = 192;

// The rows of a panel before `end_row` that a sparse product has not yet passed over, and what it
// fetches meanwhile. With a pace of 0, each token fetches only the rows that it will read.
struct Band {
  int64_t end_row;
  const float* ahead;
  int64_t pace;
};

// Adds the rows of a token's nonzeros within the band to `sums`, from its `i`-th nonzero on.
// Returns the first one beyond the band. Each word holds a weight of Format::kPanels panels.
template <typename Format>
[[gnu::always_inline]] inline int64_t add_band(const float* panel, const Nonzeros& nonzeros,
                                               int64_t token, int64_t i, Band& band, Floats* sums) {
  const uint16_t* places = nonzeros.places + token * nonzeros.stride;
  const float* values = nonzeros.values + token * nonzeros.stride;
  const int64_t count = nonzeros.counts[token];
  for (; i < count && int64_t{places[i]} < band.end_row; ++i, band.ahead += band.pace) {
    if (band.pace > 0) {
      __builtin_prefetch(band.ahead, 0, 2);
    } else {
      prefetch(panel + places[i + kLookAhead] * kPanelWidth, kPanelWidth);
    }
    const float* words = panel + places[i] * kPanelWidth;
#pragma GCC unroll 16
    for (int64_t j = 0; j < Format::kPanels * kPanelVectors; ++j) {
      sums[j] +=
          values[i] * Format::widen(load(words + j % kPanelVectors * kLanes), j / kPanelVectors);
    }
  }
  return i;
}

// A panel may be larger than the cache, so all the tokens pass over one band of its rows before
// they go on to the next.
template <typename Format>
void multiply_in_bands(const PanelProduct& whole, int64_t begin, int64_t end,
                       const Nonzeros& nonzeros) {
  constexpr int64_t kVectors = Format::kPanels * kPanelVectors;
  const PanelProduct product = whole;
  Floats unfinished[kSparseTokens][kVectors];
  int64_t done[kSparseTokens];
  __builtin_memset(unfinished, 0, (end - begin) * sizeof(unfinished[0]));
  __builtin_memset(done, 0, (end - begin) * sizeof(done[0]));
  // A few tokens leave many rows unread, so they take the panel as one band, and fetch no other.
  const int64_t even_pace = pace_of(product, begin, end, nonzeros, 1);
  const int64_t pace = even_pace < kLineFloats ? even_pace : 0;
  const int64_t rows = pace > 0 ? nonzeros.band_rows : product.inputs;
  for (int64_t end_row = rows; end_row - rows < product.inputs; end_row += rows) {
    const bool is_last = end_row >= product.inputs;
    Band band{end_row, is_last ? product.next_panel : product.weights + end_row * kPanelWidth,
              pace};
    for (int64_t token = begin, own = 0; token < end; ++token, ++own) {
      if (is_last) prefetch(product.y + token * product.outputs, kVectors * kLanes);
      Floats sums[kVectors];
#pragma GCC unroll 16
      for (int64_t j = 0; j < kVectors; ++j) sums[j] = unfinished[own][j];
      done[own] = add_band<Format>(product.weights, nonzeros, token, done[own], band, sums);
#pragma GCC unroll 16
      for (int64_t j = 0; j < kVectors; ++j) {
        unfinished[own][j] = sums[j];
        if (is_last) finish_vector(product, token, j, sums[j]);
      }
    }
  }
  finish_panel(product, begin, end, kVectors);
}

template <typename Format>
void multiply_sparse(const PanelProduct& product, int64_t begin, int64_t end,
                     const Nonzeros& nonzeros) {
  const int64_t tokens = end - begin;
  const int64_t parts = (tokens + kSparseTokens - 1) / kSparseTokens;
  for (int64_t part = 0; part < parts; ++part) {
    multiply_in_bands<Format>(product, begin + tokens * part / parts,
                              begin + tokens * (part + 1) / parts, nonzeros);
  }
}

}  // namespace
}  // namespace ainode
// NOLINTEND(modernize-avoid-c-arrays, misc-anonymous-namespace-in-header)
