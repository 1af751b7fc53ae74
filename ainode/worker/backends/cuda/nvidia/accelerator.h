#pragma once

#include <memory>

#include "ainode/worker/backends/cuda/accelerator.h"

namespace ainode {

// The first GPU that the process sees, whose context exists. It computes on libtorch's current
// stream. `architecture` is as in compile_kernels.
std::shared_ptr<const Accelerator> make_nvidia_accelerator(int architecture);

}  // namespace ainode
