#pragma once

#include <memory>
#include <string>

#include "ainode/worker/backends/backend.h"
#include "ainode/worker/backends/device_memory.h"

namespace ainode {

struct Device {
  DeviceMemory& memory;
  std::unique_ptr<Backend> backend;
};

enum class DeviceKind : uint8_t { kCpu, kCuda };

// kCuda is the first GPU that the process may see. Throws an Error if it cannot be used.
// cpu_device.cc or cuda_device.cc defines this, as the libtorch of the build has it.
Device open_device(DeviceKind kind, int threads);

}  // namespace ainode
