// The dense products on Intel's AMX. vectors.h says what they may not use.

#include "ainode/worker/backends/cpu/amx_tiles.h"

namespace ainode {
namespace {

// As assembly, since GCC's intrinsics do not tell the compiler which memory they touch.
struct Amx {
  static void configure(const TileConfig& config) { asm volatile("ldtilecfg %0" : : "m"(config)); }
  static void release() { asm volatile("tilerelease"); }
  template <int kTile>
  static void zero() {
    asm volatile("tilezero %%tmm%c0" : : "i"(kTile));
  }
  template <int kTile>
  static void load(const float* from, int64_t stride_bytes) {
    asm volatile("tileloadd (%0,%1,1), %%tmm%c2"
                 :
                 : "r"(from), "r"(stride_bytes), "i"(kTile)
                 : "memory");
  }
  template <int kTile>
  // NOLINTNEXTLINE(readability-non-const-parameter): the assembly writes there.
  static void store(float* to, int64_t stride_bytes) {
    asm volatile("tilestored %%tmm%c2, (%0,%1,1)"
                 :
                 : "r"(to), "r"(stride_bytes), "i"(kTile)
                 : "memory");
  }
};

struct AmxInt8 : Amx {
  using Sum = Integers;
  // Unsigned inputs, and signed weights.
  template <int kSums, int kX, int kWeights>
  static void add() {
    asm volatile("tdpbusd %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(kSums), "i"(kX), "i"(kWeights));
  }
};

struct AmxBfloat16 : Amx {
  using Sum = Floats;
  template <int kSums, int kX, int kWeights>
  static void add() {
    asm volatile("tdpbf16ps %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(kSums), "i"(kX), "i"(kWeights));
  }
};

}  // namespace

const AmxKernels kAmxProducts = {multiply_amx<AmxInt8>, multiply_amx<AmxBfloat16>};

}  // namespace ainode
