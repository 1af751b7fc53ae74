#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <new>

#include "ainode/common/base/error.h"

namespace ainode {

// Counts and limits this process's memory on one device, which is how a worker keeps to its budget.
class DeviceMemory {
 public:
  virtual ~DeviceMemory() = default;

  // The memory that tensors occupy now.
  virtual int64_t live_bytes() const = 0;
  // The highest live_bytes since the last call.
  virtual int64_t take_peak_bytes() = 0;
  // An allocation that would pass the limit throws; see is_out_of_memory. `host_bytes` are held
  // outside tensors, and count where the device is the host.
  virtual void set_limit_bytes(int64_t limit, int64_t host_bytes) = 0;
  // The weights are loaded. Tensors from now on are short-lived unless made in a LastingScope, and
  // their memory is kept for reuse.
  virtual void begin_batches() = 0;
  // Returns once the device has finished writing to the tensors.
  virtual void synchronize() = 0;

  // Hands freed memory back, and returns what the process then holds besides tensors.
  virtual int64_t measure_overhead_bytes() = 0;
  // Calls `wait`, during which other processes use the device. What they take or free meanwhile is
  // no part of the overhead.
  virtual void stand_aside(const std::function<void()>& wait) = 0;
  // What a budget must leave unused, for gaps and for what grows after warm-up.
  virtual int64_t margin_bytes(int64_t budget_bytes) const = 0;
  // What the process holds, and the most that it has, by the count of the system or the driver.
  virtual int64_t held_bytes() const = 0;
  virtual int64_t most_held_bytes() const = 0;

  // Whether `failure` is a refused allocation, which leaves the device usable.
  virtual bool is_out_of_memory(const std::exception& failure) const {
    return as_error(failure).code() == ErrorCode::kResourceExhausted ||
           dynamic_cast<const std::bad_alloc*>(&failure) != nullptr;
  }
};

}  // namespace ainode
