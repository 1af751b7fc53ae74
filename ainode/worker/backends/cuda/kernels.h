// The fused kernels. NVRTC compiles this file's text for the GPU as a worker starts, and the tests
// include it to run the same code on the CPU.
//
// A kernel is a function that one warp of 32 threads, or lanes, calls for one task. Lanes work
// together only through for_each_lane and sum_over_lanes, which are plain loops on the CPU.

#ifndef AINODE_CUDA_KERNELS_H
#define AINODE_CUDA_KERNELS_H

#ifdef __CUDACC_RTC__
// NVRTC has no standard library.
using int32_t = int;
using int64_t = long long;
using uint16_t = unsigned short;
using uint32_t = unsigned int;
#define AINODE_DEVICE __device__ __forceinline__
#else
#include <bit>
#include <cmath>
#include <cstdint>
#define AINODE_DEVICE inline
#endif

#define AINODE_FOR_EACH_KERNEL(X) X(rms_norm) X(rotate) X(rotate_and_norm) X(norm_and_rotate)

// NOLINTBEGIN(modernize-avoid-c-arrays): see above.
namespace ainode::kernels {

constexpr int32_t kLanes = 32;
constexpr int32_t kWarpsPerBlock = 8;

// A matrix of float32 or bfloat16. Each row starts at a multiple of four numbers.
struct Matrix {
  void* data;
  int64_t row_stride;
  bool is_bfloat16;
};

// What every kernel takes. A row is one token, and has `heads` runs of `width` channels.
struct Arguments {
  int64_t tasks;
  Matrix in;
  Matrix out;
  int32_t heads;
  // A multiple of 8.
  int32_t width;
  // For a norm. The weight is one row of `width`, or in norm_and_rotate one for each head.
  Matrix weight;
  float epsilon;
  // For a rotation: a rotary_table, and each token's row in it. With no `positions`, that is the
  // token's own number.
  Matrix rotary;
  const int32_t* positions;
  // For norm_and_rotate, which takes the members of a HeadRotations. `rotary` is then the table,
  // with `table_heads` rows for each entry, and `positions` are the entries.
  const float* gains;
  int32_t table_heads;
};

#ifdef __CUDACC_RTC__
AINODE_DEVICE uint32_t bits_of(float number) { return __float_as_uint(number); }
AINODE_DEVICE float float_of(uint32_t bits) { return __uint_as_float(bits); }

template <typename Work>
AINODE_DEVICE void for_each_lane(Work work) {
  work(static_cast<int32_t>(threadIdx.x % kLanes));
}

template <typename Term>
AINODE_DEVICE float sum_over_lanes(Term term) {
  float sum = term(static_cast<int32_t>(threadIdx.x % kLanes));
  for (int32_t gap = kLanes / 2; gap > 0; gap /= 2) sum += __shfl_xor_sync(~0U, sum, gap);
  return sum;
}
#else
inline uint32_t bits_of(float number) { return std::bit_cast<uint32_t>(number); }
inline float float_of(uint32_t bits) { return std::bit_cast<float>(bits); }

template <typename Work>
void for_each_lane(Work work) {
  for (int32_t lane = 0; lane < kLanes; ++lane) work(lane);
}

template <typename Term>
float sum_over_lanes(Term term) {
  float sum = 0;
  for (int32_t lane = 0; lane < kLanes; ++lane) sum += term(lane);
  return sum;
}
#endif

// A lane reads and writes four numbers with one instruction.
struct alignas(16) Quad {
  float at[4];
};
struct alignas(8) Bfloat16Quad {
  uint16_t at[4];
};

// To the nearest, and at a tie to the even one. In integers, it also compiles for GPUs that have no
// instruction for it.
AINODE_DEVICE uint16_t to_bfloat16(float number) {
  const uint32_t bits = bits_of(number);
  const bool is_nan = (bits & 0x7FFFFFFFU) > 0x7F800000U;
  return is_nan ? 0x7FC0U : (bits + 0x7FFFU + (bits >> 16 & 1)) >> 16;
}

AINODE_DEVICE Quad load(const Matrix& matrix, int64_t row, int32_t column) {
  const int64_t index = (row * matrix.row_stride + column) >> 2;
  if (!matrix.is_bfloat16) return static_cast<const Quad*>(matrix.data)[index];
  const Bfloat16Quad halves = static_cast<const Bfloat16Quad*>(matrix.data)[index];
  Quad quad{};
  for (int32_t i = 0; i < 4; ++i) quad.at[i] = float_of(uint32_t{halves.at[i]} << 16);
  return quad;
}

AINODE_DEVICE void store(const Matrix& matrix, int64_t row, int32_t column, const Quad& quad) {
  const int64_t index = (row * matrix.row_stride + column) >> 2;
  if (!matrix.is_bfloat16) {
    static_cast<Quad*>(matrix.data)[index] = quad;
    return;
  }
  Bfloat16Quad halves{};
  for (int32_t i = 0; i < 4; ++i) halves.at[i] = to_bfloat16(quad.at[i]);
  static_cast<Bfloat16Quad*>(matrix.data)[index] = halves;
}

// One over the root mean square of a token's `width` channels from `first`.
AINODE_DEVICE float norm_factor(const Arguments& given, int64_t token, int32_t first) {
  const float squares = sum_over_lanes([&](int32_t lane) {
    float sum = 0;
    for (int32_t channel = 4 * lane; channel < given.width; channel += 4 * kLanes) {
      const Quad quad = load(given.in, token, first + channel);
      for (const float number : quad.at) sum += number * number;
    }
    return sum;
  });
  return 1 / sqrtf(squares / static_cast<float>(given.width) + given.epsilon);
}

AINODE_DEVICE Quad normed(Quad quad, float factor, const Arguments& given, int32_t channel,
                          int32_t weight_row = 0) {
  const Quad weights = load(given.weight, weight_row, channel);
  for (int32_t i = 0; i < 4; ++i) quad.at[i] *= factor * weights.at[i];
  return quad;
}

// Four channels from a head's first half, and their partners in its second.
struct Pairs {
  Quad low;
  Quad high;
};

AINODE_DEVICE Pairs rotated(const Arguments& given, int64_t token, int32_t first, int32_t channel) {
  const int32_t half = given.width / 2;
  const int64_t position = given.positions != nullptr ? given.positions[token] : token;
  const Quad cosines = load(given.rotary, position, channel);
  const Quad sines = load(given.rotary, position, half + channel);
  const Quad low = load(given.in, token, first + channel);
  const Quad high = load(given.in, token, first + half + channel);
  Pairs pairs{};
  for (int32_t i = 0; i < 4; ++i) {
    pairs.low.at[i] = low.at[i] * cosines.at[i] - high.at[i] * sines.at[i];
    pairs.high.at[i] = high.at[i] * cosines.at[i] + low.at[i] * sines.at[i];
  }
  return pairs;
}

// A task is a token, which has one head.
AINODE_DEVICE void rms_norm(const Arguments& given, int64_t token) {
  const float factor = norm_factor(given, token, 0);
  for_each_lane([&](int32_t lane) {
    for (int32_t channel = 4 * lane; channel < given.width; channel += 4 * kLanes) {
      store(given.out, token, channel,
            normed(load(given.in, token, channel), factor, given, channel));
    }
  });
}

// A task is a token.
AINODE_DEVICE void rotate(const Arguments& given, int64_t token) {
  const int32_t half = given.width / 2;
  for_each_lane([&](int32_t lane) {
    for (int32_t pair = 4 * lane; pair < given.heads * half; pair += 4 * kLanes) {
      const int32_t first = pair / half * given.width;
      const int32_t channel = pair % half;
      const Pairs pairs = rotated(given, token, first, channel);
      store(given.out, token, first + channel, pairs.low);
      store(given.out, token, first + half + channel, pairs.high);
    }
  });
}

// A task is one head of a token. A rotation keeps the sum of squares, so that is taken before it.
AINODE_DEVICE void rotate_and_norm(const Arguments& given, int64_t task) {
  const int64_t token = task / given.heads;
  const auto first = static_cast<int32_t>(task % given.heads * given.width);
  const int32_t half = given.width / 2;
  const float factor = norm_factor(given, token, first);
  for_each_lane([&](int32_t lane) {
    for (int32_t channel = 4 * lane; channel < half; channel += 4 * kLanes) {
      const Pairs pairs = rotated(given, token, first, channel);
      store(given.out, token, first + channel, normed(pairs.low, factor, given, channel));
      store(given.out, token, first + half + channel,
            normed(pairs.high, factor, given, half + channel));
    }
  });
}

// A task is one head of a token. `out` may be `in`: a lane writes only the pairs that it has read,
// and only once all lanes have given their squares.
AINODE_DEVICE void norm_and_rotate(const Arguments& given, int64_t task) {
  const int64_t token = task / given.heads;
  const auto head = static_cast<int32_t>(task % given.heads);
  const int32_t first = head * given.width;
  const int32_t half = given.width / 2;
  const int64_t row =
      int64_t{given.positions[token]} * given.table_heads + head % given.table_heads;
  const float factor = norm_factor(given, token, first) * given.gains[token];
  const auto read = [&](int32_t channel) {
    return normed(load(given.in, token, first + channel), factor, given, channel, head);
  };
  const auto write = [&](int32_t channel, Quad own, const Quad& partner) {
    const Quad straight = load(given.rotary, row, channel);
    const Quad crossed = load(given.rotary, row, given.width + channel);
    for (int32_t i = 0; i < 4; ++i)
      own.at[i] = own.at[i] * straight.at[i] + partner.at[i] * crossed.at[i];
    store(given.out, token, first + channel, own);
  };
  for_each_lane([&](int32_t lane) {
    for (int32_t channel = 4 * lane; channel < half; channel += 4 * kLanes) {
      const Quad low = read(channel);
      const Quad high = read(half + channel);
      write(channel, /*own=*/low, /*partner=*/high);
      // NOLINTNEXTLINE(readability-suspicious-call-argument): each is the other's partner.
      write(half + channel, /*own=*/high, /*partner=*/low);
    }
  });
}

}  // namespace ainode::kernels
// NOLINTEND(modernize-avoid-c-arrays)

#ifdef __CUDACC_RTC__
// All lanes of a warp have the same task, so a warp returns whole.
#define AINODE_ENTRY_POINT(name)                                                      \
  extern "C" __global__ void ainode_##name(const ainode::kernels::Arguments given) {  \
    using namespace ainode::kernels;                                                  \
    const int64_t task = int64_t{blockIdx.x} * kWarpsPerBlock + threadIdx.x / kLanes; \
    if (task < given.tasks) ainode::kernels::name(given, task);                       \
  }
AINODE_FOR_EACH_KERNEL(AINODE_ENTRY_POINT)
#endif

#endif
