#pragma once

#include <cstdint>

namespace ainode {

// The tensor memory of this process on one device. Its figures are what the tensors keep from the
// rest of the machine, so they include the gaps between them.
class DeviceMemory {
 public:
  virtual ~DeviceMemory() = default;

  virtual int64_t live_bytes() const = 0;
  // The most that was live since the last call.
  virtual int64_t take_peak_bytes() = 0;
  // An allocation that would pass the limit throws an Error of kResourceExhausted.
  virtual void set_limit_bytes(int64_t limit) = 0;
  // The weights are loaded. Tensors from now on are short-lived, and their memory is kept for
  // reuse.
  virtual void begin_steps() = 0;
  // Hands freed memory back to the system.
  virtual void trim() = 0;
};

// The first call makes libtorch allocate through a counter, for the rest of the process.
DeviceMemory& counted_cpu_memory();

}  // namespace ainode
