#pragma once

#include <memory>

#include "ainode/worker/backends/cuda/accelerator.h"

namespace ainode::test {

// What a simulated GPU gets wrong.
enum class GpuFault : uint8_t {
  kNone,
  // The norm's kernel gets its last token wrong.
  kWrongNorm,
  kAttentionIsRefused,
  // It uses TF32 though nobody allowed it.
  kAlwaysTf32,
  // A kernel's launch ends the process.
  kCrash,
  // It computes nothing and gives zeros, which leaves only the host's work to be timed.
  kIdle,
};

// Runs the CUDA backend on the CPU. It executes the kernels' own source, rounds wherever a GPU
// does, and refuses inputs that libtorch's CUDA operators refuse. Like a GPU's, its scratch space
// is not allocated as tensors.
std::shared_ptr<const Accelerator> make_simulated_accelerator(GpuFault fault = GpuFault::kNone);

}  // namespace ainode::test
