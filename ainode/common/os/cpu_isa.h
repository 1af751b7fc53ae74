#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ainode/common/base/precision.h"

namespace ainode {

// The instruction sets that the CPU backend has kernels for. Within an architecture, a later one is
// preferred.
enum class CpuIsa : uint8_t {
  kSse4,
  kAvx2,
  kAvxVnni,
  kAvx512Bw,
  kAvx512Vnni,
  // With both VNNI and BF16.
  kAvx512,
  kAmx,
  kNeon,
  kNeonDot,
};

// As AINODE_MAX_CPU_ISA and `ainode status` spell it.
std::string_view name_of(CpuIsa isa);

// Those that this processor and its operating system can run, in order. Never empty. A processor
// may lack one in the middle: AMD's Zen 4 has AVX-512, but no AVX-VNNI.
std::vector<CpuIsa> processor_isas();

// The last of `offered` that does not come after the one named `limit`. Throws an Error if that is
// no name of their architecture.
CpuIsa choose_cpu_isa(std::span<const CpuIsa> offered, const std::optional<std::string>& limit);

// The one to use: this processor's best, within AINODE_MAX_CPU_ISA.
CpuIsa cpu_isa();

// Whether AINODE_MAX_CPU_ISA keeps this processor from a better one.
bool is_cpu_isa_limited();

std::vector<Precision> precisions_of(CpuIsa isa);

// The instructions that bfloat16 or int8 needs, for messages.
std::string_view instructions_for(Precision lowered);

// Linux lets a process use AMX only after it has asked. Returns whether it may.
bool request_amx();

// The size of one core's level-2 cache.
int64_t level2_cache_bytes();

}  // namespace ainode
