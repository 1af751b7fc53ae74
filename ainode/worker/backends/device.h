#pragma once

#include <memory>
#include <string>

#include "ainode/worker/backends/backend.h"
#include "ainode/worker/device_memory.h"

namespace ainode {

struct Device {
  DeviceMemory& memory;
  std::unique_ptr<Backend> backend;
};

enum class DeviceKind : uint8_t { kCpu, kCuda };

// kCuda is the first GPU that the process may see. Throws an Error if it cannot be used.
// cpu_device.cc or cuda_device.cc defines this, as the libtorch of the build has it.
Device open_device(DeviceKind kind, int threads);

// Tensors that this thread makes while one lives outlast their batch.
class LastingScope {
 public:
  LastingScope();
  LastingScope(const LastingScope&) = delete;
  LastingScope& operator=(const LastingScope&) = delete;
  ~LastingScope();
};

// The first call makes libtorch allocate through a counter, for the rest of the process.
DeviceMemory& counted_cpu_memory();

}  // namespace ainode
