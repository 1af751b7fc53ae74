#include "ainode/common/os/cpu_isa.h"

#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "ainode/common/base/error.h"
#include "ainode/common/base/units.h"
#include "ainode/common/os/paths.h"

namespace ainode {
namespace {

constexpr std::array<std::string_view, 9> kIsaNames = {
    "sse4", "avx2", "avx_vnni", "avx512bw", "avx512_vnni", "avx512", "amx", "neon", "neon_dot"};

bool is_arm(CpuIsa isa) { return isa >= CpuIsa::kNeon; }

}  // namespace

#ifdef __x86_64__

// Linux's numbers, which the headers of glibc 2.28 lack.
constexpr int kGetSupportedStates = 0x1021;
constexpr int kRequestState = 0x1023;
constexpr int kTileDataState = 18;

std::vector<CpuIsa> processor_isas() {
  std::vector<CpuIsa> isas = {CpuIsa::kSse4};
  if (!__builtin_cpu_supports("x86-64-v3")) return isas;
  isas.push_back(CpuIsa::kAvx2);
  if (__builtin_cpu_supports("avxvnni")) isas.push_back(CpuIsa::kAvxVnni);
  if (!__builtin_cpu_supports("x86-64-v4")) return isas;
  isas.push_back(CpuIsa::kAvx512Bw);
  if (!__builtin_cpu_supports("avx512vnni")) return isas;
  isas.push_back(CpuIsa::kAvx512Vnni);
  if (!__builtin_cpu_supports("avx512bf16")) return isas;
  isas.push_back(CpuIsa::kAvx512);
  uint64_t states = 0;
  if (__builtin_cpu_supports("amx-int8") && __builtin_cpu_supports("amx-bf16") &&
      syscall(SYS_arch_prctl, kGetSupportedStates, &states) == 0 &&
      (states >> kTileDataState & 1) != 0) {
    isas.push_back(CpuIsa::kAmx);
  }
  return isas;
}

bool request_amx() { return syscall(SYS_arch_prctl, kRequestState, kTileDataState) == 0; }

std::string_view instructions_for(Precision lowered) {
  return lowered == Precision::kInt8 ? "AVX2" : "AVX-512 BF16";
}

#else

std::vector<CpuIsa> processor_isas() {
  std::vector<CpuIsa> isas = {CpuIsa::kNeon};
  if ((getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0) isas.push_back(CpuIsa::kNeonDot);
  return isas;
}

bool request_amx() { return false; }

std::string_view instructions_for(Precision lowered) {
  return lowered == Precision::kInt8 ? "Arm's dot product instructions" : "AVX-512 BF16";
}

#endif

std::string_view name_of(CpuIsa isa) { return kIsaNames.at(static_cast<size_t>(isa)); }

CpuIsa choose_cpu_isa(std::span<const CpuIsa> offered, const std::optional<std::string>& limit) {
  if (!limit) return offered.back();
  std::vector<std::string_view> names;
  for (size_t i = 0; i < kIsaNames.size(); ++i) {
    const auto isa = static_cast<CpuIsa>(i);
    if (is_arm(isa) != is_arm(offered.front())) continue;
    if (name_of(isa) == lower_case(trim(*limit))) {
      return *std::prev(std::ranges::upper_bound(offered, isa));
    }
    names.push_back(name_of(isa));
  }
  fail_invalid("AINODE_MAX_CPU_ISA is '{}'; unset it, or set it to one of {}", *limit, join(names));
}

CpuIsa cpu_isa() { return choose_cpu_isa(processor_isas(), environment("AINODE_MAX_CPU_ISA")); }

bool is_cpu_isa_limited() { return cpu_isa() != processor_isas().back(); }

std::vector<Precision> precisions_of(CpuIsa isa) {
  std::vector<Precision> precisions = {Precision::kFloat32};
  if (isa == CpuIsa::kAvx512 || isa == CpuIsa::kAmx) precisions.push_back(Precision::kBfloat16);
  if (isa != CpuIsa::kSse4 && isa != CpuIsa::kNeon) precisions.push_back(Precision::kInt8);
  return precisions;
}

int64_t level2_cache_bytes() {
  // glibc does not know it on Arm, whose servers have 1 or 2 MiB.
  static const int64_t bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
  return bytes > 0 ? bytes : kMiB;
}

}  // namespace ainode
