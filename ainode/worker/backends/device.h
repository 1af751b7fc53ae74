#pragma once

#include <memory>
#include <string>

#include "ainode/worker/backends/backend.h"
#include "ainode/worker/device_memory.h"

namespace ainode {

// A CPU or GPU that this process has opened: its memory, and the operations that run on it.
struct Device {
  DeviceMemory& memory;
  std::unique_ptr<Backend> backend;
  // Differs between backends whose memory or speed differs, so that a saved Profile is not misused.
  int64_t variant = 0;
  // For `ainode status`: how the backend falls short of the usual one. Mostly empty.
  std::string note;
};

struct GpuOptions {
  Precision precision = Precision::kFloat32;
  // Uses only libtorch's own operators.
  bool is_portable = false;
};

enum class DeviceKind : uint8_t { kCpu, kCuda };

// kCuda is the first GPU that the process may see. Throws an Error if it cannot be used.
// cpu/device.cc or cuda/nvidia/device.cc defines this, according to the libtorch of the build.
Device open_device(DeviceKind kind, int threads, const GpuOptions& gpu = {});

// While a LastingScope lives, the tensors that this thread makes may outlive their batch, as a
// key-value cache does. All other tensors are placed in memory that the next batch reuses.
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
