#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ainode {

// Physical memory, or the limit of this process's control group if that is lower.
int64_t machine_memory_bytes();

// The cores that this process may run on.
std::vector<int> allowed_cores();

// "0-3,8". Parsing throws an Error for other text, and gives each core once, ascending.
std::vector<int> parse_cores(std::string_view text);
std::string format_cores(const std::vector<int>& cores);

// The node sets this environment variable to a worker's share of the control group's quota.
inline constexpr const char* kThreadShareVariable = "AINODE_WORKER_THREADS";

// How many threads keep `cores` busy: one for each physical core, within the control group's quota
// and this process's share of that.
int useful_threads(const std::vector<int>& cores);

// Confines this thread, and those it starts later, to `cores`.
void pin_to_cores(const std::vector<int>& cores);

// This process's resident set size, now and at its highest.
struct ResidentMemory {
  int64_t current_bytes = 0;
  int64_t peak_bytes = 0;
};
ResidentMemory resident_memory();

// Gives the system the memory that tcmalloc has kept for reuse.
void return_freed_memory();
// Makes malloc keep what is freed. It is for a process that makes the same large arrays again and
// again, and would otherwise have their pages faulted in each time.
void keep_freed_memory();

// Drops the pages of code and constants from this process's resident memory. The kernel reads back
// those that are used again.
void release_code_pages();

}  // namespace ainode
