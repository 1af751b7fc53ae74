#pragma once

#include <cstdint>

namespace ainode {

// The tensor memory of this process on one device.
class DeviceMemory {
 public:
  virtual ~DeviceMemory() = default;

  virtual int64_t live_bytes() const = 0;
  // The most that was live since the last call.
  virtual int64_t take_peak_bytes() = 0;
  // An allocation that would pass the limit throws an Error of kResourceExhausted.
  virtual void set_limit_bytes(int64_t limit) = 0;
  // Hands freed memory back to the system.
  virtual void trim() = 0;
};

// The first call makes libtorch allocate through a counter, for the rest of the process.
DeviceMemory& counted_cpu_memory();

}  // namespace ainode
