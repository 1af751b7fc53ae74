// The float32 kernels, compiled once for each instruction set. vectors.h says what they may not
// use.

#include "ainode/worker/backends/cpu/tiles.h"

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array has inline functions.
namespace ainode {
namespace {

// Queries handled together: enough independent sums to keep the multipliers busy.
constexpr int64_t kBlock = 8;
// The score of a padding key.
constexpr float kHidden = -1e30F;

int64_t padded(int64_t count) { return (count + 15) / 16 * 16; }

// out[kBlock][columns] = left[kBlock][depth] * right[depth][columns], from `column` on.
template <int64_t kVectors = kLanes == 16 ? 3 : 1>
void multiply(const float* left, int64_t left_stride, const float* right, int64_t depth,
              int64_t columns, float* out, int64_t column = 0) {
  for (; column + kVectors * kLanes <= columns; column += kVectors * kLanes) {
    // Two and two keep the multipliers busier than three and one.
    if (kVectors == 3 && columns - column == 4 * kLanes) break;
    Floats sums[kBlock * kVectors] = {};
    for (int64_t k = 0; k < depth; ++k) {
#pragma GCC unroll 24
      for (int64_t i = 0; i < kBlock * kVectors; ++i) {
        sums[i] += left[i / kVectors * left_stride + k] *
                   load(right + k * columns + column + i % kVectors * kLanes);
      }
    }
#pragma GCC unroll 24
    for (int64_t i = 0; i < kBlock * kVectors; ++i) {
      store(out + i / kVectors * columns + column + i % kVectors * kLanes, sums[i]);
    }
  }
  if constexpr (kVectors > 1) {
    multiply<kVectors - 1>(left, left_stride, right, depth, columns, out, column);
  }
}

void rotate(const float* x, const float* rotary, int64_t width, float* __restrict out) {
  const int64_t half = width / 2;
  const float* sines = rotary + half;
  for (int64_t j = 0; j < half; ++j) out[j] = x[j] * rotary[j] - x[j + half] * sines[j];
  for (int64_t j = 0; j < half; ++j) out[j + half] = x[j + half] * rotary[j] + x[j] * sines[j];
}

void mix_pairs(float* x, const float* __restrict factors, float gain, int64_t width) {
  const int64_t half = width / 2;
  float* __restrict lows = x;
  float* __restrict highs = x + half;
  const float* crossed = factors + width;
  for (int64_t j = 0; j < half; ++j) {
    const float low = lows[j] * gain;
    const float high = highs[j] * gain;
    lows[j] = low * factors[j] + high * crossed[j];
    highs[j] = high * factors[half + j] + low * crossed[half + j];
  }
}

void read_rotated(const HeadAttention& task, const HeadAttention::Tokens& tokens, int64_t index,
                  float* out) {
  const int32_t token = tokens.numbers[index];
  const float* in = tokens.data + token * tokens.stride;
  // The next head is most likely this thread's next task.
  prefetch(in + task.width, task.width);
  if (task.rotary == nullptr) {
    for (int64_t j = 0; j < task.width; j += kLanes) store(out + j, load(in + j));
  } else {
    rotate(in, task.rotary + tokens.positions[token] * task.width, task.width, out);
  }
}

template <int kDistance = kLanes / 2>
[[gnu::always_inline]] inline void transpose(Floats* square) {
#pragma GCC unroll 16
  for (int64_t i = 0; i < kLanes; ++i) {
    if ((i & kDistance) != 0) continue;
    const Floats upper = square[i];
    const Floats lower = square[i + kDistance];
    square[i] = by_lane<kDistance>(upper, exchanged<kDistance>(lower));
    square[i + kDistance] = by_lane<kDistance>(exchanged<kDistance>(upper), lower);
  }
  if constexpr (kDistance > 1) transpose<kDistance / 2>(square);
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

void gather_keys(const HeadAttention& task, float* keys, float* values) {
  const int64_t width = task.width;
  const int64_t length = padded(task.keys.count);
  // The values' space holds the keys until they are transposed.
  for (int64_t key = 0; key < task.keys.count; ++key)
    read_rotated(task, task.keys, key, values + key * width);
  for (int64_t j = task.keys.count * width; j < length * width; j += kLanes)
    store(values + j, Floats{});
  for (int64_t key = 0; key < length; key += kLanes) {
    for (int64_t j = 0; j < width; j += kLanes) {
      Floats square[kLanes];
      for (int64_t i = 0; i < kLanes; ++i) square[i] = load(values + (key + i) * width + j);
      transpose(square);
      for (int64_t i = 0; i < kLanes; ++i) store(keys + (j + i) * length + key, square[i]);
    }
  }
  for (int64_t key = 0; key < task.keys.count; ++key) {
    const float* value = task.values + task.keys.numbers[key] * task.value_stride;
    prefetch(value + width, width);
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

  gather_keys(task, keys, values);
  for (int64_t first = 0; first < task.queries.count; first += kBlock) {
    const int64_t rows = task.queries.count - first < kBlock ? task.queries.count - first : kBlock;
    for (int64_t row = 0; row < rows; ++row) {
      read_rotated(task, task.queries, first + row, block + row * width);
    }
    for (int64_t j = rows * width; j < kBlock * width; j += kLanes) store(block + j, Floats{});
    for (int64_t row = first; row < first + rows; ++row)
      prefetch(task.out + task.queries.numbers[row] * task.out_stride, width);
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
  for (int64_t j = 0; j < width; j += kLanes) {
    __builtin_prefetch(x + width + j);
    __builtin_prefetch(out + j, 1);
    squares += load(x + j) * load(x + j);
  }
  const float factor = 1 / __builtin_sqrtf(sum_of(squares) / static_cast<float>(width) + epsilon);
  for (int64_t j = 0; j < width; j += kLanes) {
    store(out + j, load(x + j) * factor * load(weight + j));
  }
}

struct Float32 : WholeWords {
  using Sum = Floats;
  static constexpr int64_t kPanels = 1;
  static void add(Sum& sum, Floats x, Floats weights) { sum += x * weights; }
  static Floats widen(Floats words, int64_t /*panel*/) { return words; }
};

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
      __builtin_prefetch(x + k + 512);
      const __mmask16 kept = _mm512_cmpneq_ps_mask(load(x + k), Floats{});
      store(values + count, _mm512_maskz_compress_ps(kept, load(x + k)));
      const __m256i narrow = _mm512_maskz_cvtepi32_epi16(
          UINT16_MAX, _mm512_maskz_compress_epi32(kept, __builtin_bit_cast(__m512i, lanes)));
      __builtin_memcpy(places + count, &narrow, sizeof(narrow));
      count += __builtin_popcount(kept);
    }
#elif defined(__AVX2__)
    // Many at a time, since the loop's end is mispredicted.
    for (; k + 64 <= product.inputs; k += 64) {
      uint64_t kept = 0;
      for (int64_t j = 0; j < 64; j += kLanes) {
        const Floats lanes = __builtin_bit_cast(Floats, load(x + k + j) != 0);
        kept |= static_cast<uint64_t>(_mm256_movemask_ps(lanes)) << j;
      }
      for (; kept != 0; kept &= kept - 1, ++count) {
        places[count] = k + __builtin_ctzll(kept);
        values[count] = x[places[count]];
      }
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

}  // namespace

const Float32Kernels AINODE_KERNELS = {attention_scratch_floats,
                                       attend,
                                       rms_norm,
                                       rotate,
                                       mix_pairs,
                                       multiply_dense<Float32>,
                                       find_nonzeros,
                                       multiply_sparse<Float32>};

}  // namespace ainode
// NOLINTEND(modernize-avoid-c-arrays)
