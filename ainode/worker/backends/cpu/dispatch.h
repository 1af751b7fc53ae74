#pragma once

#include <optional>

#include "ainode/common/os/cpu_isa.h"
#include "ainode/worker/backends/cpu/kernels.h"

namespace ainode {

// The kernels of one instruction set. It has those of each precision in precisions_of.
struct CpuKernels {
  Float32Kernels float32;
  std::optional<Int8Kernels> int8;
  std::optional<Bfloat16Kernels> bfloat16;
};

// `isa` is one of processor_isas. For AMX, this gives nothing if Linux refuses the process that
// unit, or if the unit fails `agrees`.
std::optional<CpuKernels> kernels_for(CpuIsa isa);

// Whether both give the same bits on a trial of small whole numbers, whose sums are exact in any
// order. A word holds four bytes of inputs if `is_int8`, and otherwise two bfloat16.
bool agrees(MultiplyDense candidate, MultiplyDense trusted, bool is_int8);

}  // namespace ainode
