// Compiled once for each instruction set. It must use no inline function from a header: the linker
// would keep one copy, perhaps one that this processor cannot run.

#include "ainode/compute/cpu_kernels.h"

// Always inlined, so they leave no copy.
#include <immintrin.h>

// NOLINTBEGIN(modernize-avoid-c-arrays, modernize-use-std-numbers): those need such headers.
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

// Queries handled together: enough independent sums to keep the multipliers busy.
constexpr int64_t kBlock = 8;
// The score of a padding key.
constexpr float kHidden = -1e30F;

Floats load(const float* from) {
  Floats lanes;
  __builtin_memcpy(&lanes, from, sizeof(lanes));
  return lanes;
}

void store(float* to, Floats lanes) { __builtin_memcpy(to, &lanes, sizeof(lanes)); }

float sum_of(Floats lanes) {
  float sum = 0;
  for (int64_t i = 0; i < kLanes; ++i) sum += lanes[i];
  return sum;
}

float max_of(Floats lanes) {
  float most = lanes[0];
  for (int64_t i = 1; i < kLanes; ++i) most = lanes[i] > most ? lanes[i] : most;
  return most;
}

int64_t padded(int64_t count) { return (count + 15) / 16 * 16; }

// e^x for x <= 0, as 2^n e^r with |r| <= ln(2) / 2. Tiny results are 0, since denormals are slow.
Floats exponential(Floats x) {
  constexpr float kLowest = -60;
  constexpr float kRounder = 0x1.8p23F;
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

// out[kBlock][columns] = left[kBlock][depth] * right[depth][columns]
void multiply(const float* left, int64_t left_stride, const float* right, int64_t depth,
              int64_t columns, float* out) {
  for (int64_t column = 0; column < columns; column += kLanes) {
    Floats sums[kBlock] = {};
    for (int64_t k = 0; k < depth; ++k) {
      const Floats lanes = load(right + k * columns + column);
      for (int64_t row = 0; row < kBlock; ++row) sums[row] += left[row * left_stride + k] * lanes;
    }
    for (int64_t row = 0; row < kBlock; ++row) store(out + row * columns + column, sums[row]);
  }
}

void read_rotated(const HeadAttention& task, const HeadAttention::Tokens& tokens, int64_t index,
                  float* __restrict out) {
  const int32_t token = tokens.numbers[index];
  const float* in = tokens.data + token * tokens.stride;
  if (task.rotary == nullptr) {
    for (int64_t j = 0; j < task.width; j += kLanes) store(out + j, load(in + j));
    return;
  }
  const int64_t half = task.width / 2;
  const float* cosines = task.rotary + tokens.positions[token] * task.width;
  const float* sines = cosines + half;
  for (int64_t j = 0; j < half; ++j) {
    out[j] = in[j] * cosines[j] - in[j + half] * sines[j];
    out[j + half] = in[j + half] * cosines[j] + in[j] * sines[j];
  }
}

void add_bias(const HeadAttention& task, int64_t query, float* scores) {
  const int64_t position = task.queries.positions[task.queries.numbers[query]];
  for (int64_t key = 0; key < task.keys.count; ++key) {
    int64_t distance = task.keys.positions[task.keys.numbers[key]] - position;
    distance = distance < -task.bias_reach ? -task.bias_reach : distance;
    distance = distance > task.bias_reach ? task.bias_reach : distance;
    scores[key] += task.bias[distance];
  }
}

void hide_later_keys(const HeadAttention& task, int64_t query, float* scores) {
  const int64_t position = task.queries.positions[task.queries.numbers[query]];
  for (int64_t key = 0; key < task.keys.count; ++key) {
    if (task.keys.positions[task.keys.numbers[key]] > position) scores[key] = kHidden;
  }
}

// Replaces scores by the numerators of their softmax, and returns the denominator.
float exponentiate(float* scores, int64_t count) {
  const int64_t length = padded(count);
  for (int64_t i = count; i < length; ++i) scores[i] = kHidden;
  Floats highest = load(scores);
  for (int64_t i = kLanes; i < length; i += kLanes) {
    const Floats lanes = load(scores + i);
    highest = lanes > highest ? lanes : highest;
  }
  const float top = max_of(highest);
  Floats total = {};
  for (int64_t i = 0; i < length; i += kLanes) {
    const Floats lanes = exponential(load(scores + i) - top);
    store(scores + i, lanes);
    total += lanes;
  }
  return sum_of(total);
}

int64_t attention_scratch_floats(int64_t key_count, int64_t width) {
  return (2 * width + kBlock) * padded(key_count) + kBlock * width;
}

// `block` is scratch space for one key.
void gather_keys(const HeadAttention& task, float* keys, float* values, float* block) {
  const int64_t width = task.width;
  const int64_t length = padded(task.keys.count);
  for (int64_t j = 0; j < width; ++j) {
    for (int64_t i = length - 16; i < length; i += kLanes) store(keys + j * length + i, Floats{});
  }
  for (int64_t key = 0; key < task.keys.count; ++key) {
    read_rotated(task, task.keys, key, block);
    for (int64_t j = 0; j < width; ++j) keys[j * length + key] = block[j];
    const float* value = task.values + task.keys.numbers[key] * task.value_stride;
    for (int64_t j = 0; j < width; j += kLanes) store(values + key * width + j, load(value + j));
  }
}

void attend(const HeadAttention& task) {
  const int64_t width = task.width;
  const int64_t length = padded(task.keys.count);
  float* keys = task.scratch;               // [width][length]
  float* values = keys + width * length;    // [length][width]
  float* scores = values + width * length;  // [kBlock][length]
  float* block = scores + kBlock * length;  // [kBlock][width]: queries, then their results

  gather_keys(task, keys, values, block);
  for (int64_t first = 0; first < task.queries.count; first += kBlock) {
    const int64_t rows = task.queries.count - first < kBlock ? task.queries.count - first : kBlock;
    for (int64_t row = 0; row < rows; ++row) {
      read_rotated(task, task.queries, first + row, block + row * width);
    }
    for (int64_t j = rows * width; j < kBlock * width; j += kLanes) store(block + j, Floats{});
    multiply(block, width, keys, width, length, scores);

    float totals[kBlock];
    for (int64_t row = 0; row < rows; ++row) {
      if (task.bias != nullptr) add_bias(task, first + row, scores + row * length);
      if (task.is_causal) hide_later_keys(task, first + row, scores + row * length);
      totals[row] = exponentiate(scores + row * length, task.keys.count);
    }
    multiply(scores, length, values, task.keys.count, width, block);

    for (int64_t row = 0; row < rows; ++row) {
      float* out = task.out + task.queries.numbers[first + row] * task.out_stride;
      const float factor = 1 / totals[row];
      for (int64_t j = 0; j < width; j += kLanes) {
        store(out + j, load(block + row * width + j) * factor);
      }
    }
  }
}

void rms_norm(const float* x, const float* weight, float epsilon, int64_t width, float* out) {
  Floats squares = {};
  for (int64_t j = 0; j < width; j += kLanes) squares += load(x + j) * load(x + j);
  const float factor = 1 / __builtin_sqrtf(sum_of(squares) / static_cast<float>(width) + epsilon);
  for (int64_t j = 0; j < width; j += kLanes) {
    store(out + j, load(x + j) * factor * load(weight + j));
  }
}

constexpr int64_t kPanelVectors = kPanelWidth / kLanes;
constexpr int64_t kLineFloats = 16;
// As many tokens as the registers hold sums for.
constexpr int64_t kTileTokens = kLanes == 16 ? 6 : 1;

void finish_vector(const PanelProduct& product, int64_t token, int64_t vector, Floats sum) {
  float* y = product.y + token * product.outputs + vector * kLanes;
  if (product.bias != nullptr) sum += load(product.bias + vector * kLanes);
  if (product.applies_relu) sum = sum < 0 ? Floats{} : sum;
  store(y, product.adds_to_y ? load(y) + sum : sum);
}

// For each input it also asks memory for the line at `ahead`, which then moves on by `pace`.
template <int64_t kTokens>
void multiply_tile(const PanelProduct& product, int64_t first, int64_t count, const float* ahead,
                   int64_t pace) {
  if constexpr (kTokens > 1) {
    if (count < kTokens) return multiply_tile<kTokens - 1>(product, first, count, ahead, pace);
  }
  const float* x = product.x + first * product.inputs;
  Floats sums[kTokens * kPanelVectors] = {};
  for (int64_t k = 0; k < product.inputs; ++k) {
    __builtin_prefetch(ahead + k * pace, 0, 2);
#pragma GCC unroll 24
    for (int64_t i = 0; i < kTokens * kPanelVectors; ++i) {
      sums[i] += x[i / kPanelVectors * product.inputs + k] *
                 load(product.weights + k * kPanelWidth + i % kPanelVectors * kLanes);
    }
  }
#pragma GCC unroll 24
  for (int64_t i = 0; i < kTokens * kPanelVectors; ++i) {
    finish_vector(product, first + i / kPanelVectors, i % kPanelVectors, sums[i]);
  }
}

// The next panel is fetched evenly over this one's time, so that memory and arithmetic overlap.
void multiply_dense(const PanelProduct& product, const float* next_panel) {
  const int64_t tiles = (product.tokens + kTileTokens - 1) / kTileTokens;
  const int64_t even_pace = (kPanelWidth + tiles - 1) / tiles;
  const int64_t pace = even_pace < kLineFloats ? even_pace : kLineFloats;
  for (int64_t tile = 0; tile < tiles; ++tile) {
    const int64_t first = product.tokens * tile / tiles;
    multiply_tile<kTileTokens>(product, first, product.tokens * (tile + 1) / tiles - first,
                               next_panel + tile * pace * product.inputs, pace);
  }
}

// How many nonzeros ahead the weights are fetched.
constexpr int64_t kLookAhead = 12;
static_assert(kLookAhead + kLanes <= kNonzeroSlack);

void find_nonzeros(const PanelProduct& product, int64_t begin, int64_t end, const Nonzeros& out) {
  for (int64_t token = begin; token < end; ++token) {
    const float* x = product.x + token * product.inputs;
    uint16_t* places = out.places + token * out.stride;
    float* values = out.values + token * out.stride;
    int32_t count = 0;
    int64_t k = 0;
#ifdef __AVX512F__
    for (Integers lanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
         k + kLanes <= product.inputs; k += kLanes, lanes += kLanes) {
      const __mmask16 kept = _mm512_cmpneq_ps_mask(load(x + k), Floats{});
      store(values + count, _mm512_maskz_compress_ps(kept, load(x + k)));
      const __m256i narrow = _mm512_maskz_cvtepi32_epi16(
          UINT16_MAX, _mm512_maskz_compress_epi32(kept, __builtin_bit_cast(__m512i, lanes)));
      __builtin_memcpy(places + count, &narrow, sizeof(narrow));
      count += __builtin_popcount(kept);
    }
#endif
    for (; k < product.inputs; ++k) {
      places[count] = k;
      values[count] = x[k];
      count += x[k] != 0 ? 1 : 0;
    }
    for (int64_t i = 0; i < kLookAhead; ++i) places[count + i] = 0;
    out.counts[token] = count;
  }
}

void multiply_sparse(const PanelProduct& product, int64_t begin, int64_t end,
                     const Nonzeros& nonzeros) {
  for (int64_t token = begin; token < end; ++token) {
    const uint16_t* places = nonzeros.places + token * nonzeros.stride;
    const float* values = nonzeros.values + token * nonzeros.stride;
    const int64_t count = nonzeros.counts[token];
    Floats sums[kPanelVectors] = {};
    for (int64_t i = 0; i < count; ++i) {
      const float* later = product.weights + places[i + kLookAhead] * kPanelWidth;
      for (int64_t j = 0; j < kPanelWidth; j += kLineFloats) __builtin_prefetch(later + j, 0, 2);
      const float* weights = product.weights + places[i] * kPanelWidth;
#pragma GCC unroll 16
      for (int64_t j = 0; j < kPanelVectors; ++j) sums[j] += values[i] * load(weights + j * kLanes);
    }
#pragma GCC unroll 16
    for (int64_t j = 0; j < kPanelVectors; ++j) finish_vector(product, token, j, sums[j]);
  }
}

}  // namespace

const CpuKernels AINODE_KERNELS = {attention_scratch_floats, attend,        rms_norm,
                                   multiply_dense,           find_nonzeros, multiply_sparse};

}  // namespace ainode
// NOLINTEND(modernize-avoid-c-arrays, modernize-use-std-numbers)
