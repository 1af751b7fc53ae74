#pragma once

#include <memory>

#include "ainode/worker/backends/backend.h"
#include "ainode/worker/backends/cuda/optimisations.h"

namespace ainode {

class Accelerator;

// With no optimisation enabled, this is the portable backend on the accelerator's device.
std::unique_ptr<Backend> make_cuda_backend(std::shared_ptr<const Accelerator> accelerator,
                                           OptimisationSet enabled);

}  // namespace ainode
