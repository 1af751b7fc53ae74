#pragma once

#include <cstdint>
#include <vector>

namespace ainode {

// Physical memory, or the limit of this process's control group if that is lower.
int64_t machine_memory_bytes();

// The cores that this process may run on.
std::vector<int> allowed_cores();

// How many threads keep `cores` busy: one for each physical core, within the control group's quota.
int useful_threads(const std::vector<int>& cores);

// Confines this thread, and those it starts later, to `cores`.
void pin_to_cores(const std::vector<int>& cores);

struct ResidentMemory {
  int64_t current_bytes = 0;
  int64_t peak_bytes = 0;
};
ResidentMemory resident_memory();

}  // namespace ainode
