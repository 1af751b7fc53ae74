#pragma once

#include <memory>

#include "ainode/worker/backends/cuda/backend.h"
#include "ainode/worker/backends/device.h"

namespace ainode {

// Runs each of a backend's operations on seeded inputs, and compares the results with those of the
// portable backend on the CPU. Returns what differs, or nothing if all match.
std::string find_mismatch(const Backend& backend, Precision precision);

// Gives the device the CUDA backend, with the optimisations that AINODE_CUDA_DISABLE leaves and
// that pass the check above. The device's note names the others. Throws an Error if the GPU fails
// the check even on the portable path.
Device checked_cuda_device(DeviceMemory& memory,
                           const std::shared_ptr<const Accelerator>& accelerator,
                           const GpuOptions& options);

}  // namespace ainode
