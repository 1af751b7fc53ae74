#include "ainode/common/os/machine.h"

#include <link.h>
#include <malloc.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>
#include <span>

#include <algorithm>
#include <set>
#include <string>

#include "ainode/common/base/error.h"
#include "ainode/common/base/units.h"
#include "ainode/common/os/control_group.h"
#include "ainode/common/os/file.h"
#include "ainode/common/os/paths.h"
#include "ainode/common/os/topology.h"

// Null in a program that does not link tcmalloc.
// NOLINTNEXTLINE(readability-identifier-naming): the name is tcmalloc's.
extern "C" [[gnu::weak, gnu::visibility("default")]] void MallocExtension_ReleaseFreeMemory();

namespace ainode {

int64_t machine_memory_bytes() {
  return std::min(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
                  ControlGroupLimits::read().memory_bytes);
}

std::vector<int> allowed_cores() {
  cpu_set_t set;
  if (sched_getaffinity(0, sizeof(set), &set) != 0) fail_errno("cannot list the cores");
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &set)) cores.push_back(core);
  }
  return cores;
}

std::vector<int> parse_cores(std::string_view text) {
  std::set<int> cores;
  for (const std::string_view range : split(text, ',')) {
    const std::vector<std::string_view> ends = split(range, '-');
    const int64_t first = parse_integer(trim(ends.front())).value_or(-1);
    const int64_t last = parse_integer(trim(ends.back())).value_or(-1);
    if (ends.size() > 2 || first < 0 || last < first || last >= CPU_SETSIZE) {
      fail_invalid("'{}' is not a list of cores, such as '0-3,8'", text);
    }
    for (int64_t core = first; core <= last; ++core) cores.insert(static_cast<int>(core));
  }
  return {cores.begin(), cores.end()};
}

std::string format_cores(const std::vector<int>& cores) {
  std::vector<std::string> ranges;
  for (size_t i = 0; i < cores.size(); ++i) {
    const int first = cores[i];
    while (i + 1 < cores.size() && cores[i + 1] == cores[i] + 1) ++i;
    ranges.push_back(first == cores[i] ? std::to_string(first)
                                       : formatted("{}-{}", first, cores[i]));
  }
  return join(ranges, ",");
}

int useful_threads(const std::vector<int>& cores) {
  const int64_t physical = std::ssize(Topology::read(cores).physical_cores(cores));
  const int64_t share =
      parse_integer(environment(kThreadShareVariable).value_or("")).value_or(physical);
  return static_cast<int>(
      std::clamp<int64_t>(std::min(physical, share), 1, ControlGroupLimits::read().cores));
}

void pin_to_cores(const std::vector<int>& cores) {
  cpu_set_t set;
  CPU_ZERO(&set);
  for (const int core : cores) CPU_SET(core, &set);
  if (sched_setaffinity(0, sizeof(set), &set) != 0) {
    fail_errno(formatted("cannot pin to cores {}", join(cores)));
  }
}

ResidentMemory resident_memory() {
  const std::string status = read_file("/proc/self/status");
  const auto bytes_of = [&](std::string_view key) -> int64_t {
    const size_t found = status.find(key);
    if (found == std::string::npos) return 0;
    const size_t start = found + key.size();
    return parse_integer(trim(status.substr(start, status.find("kB", start) - start))).value_or(0) *
           kKiB;
  };
  return {.current_bytes = bytes_of("VmRSS:"), .peak_bytes = bytes_of("VmHWM:")};
}

void return_freed_memory() {
  if (MallocExtension_ReleaseFreeMemory != nullptr) MallocExtension_ReleaseFreeMemory();
}

void keep_freed_memory() {
  mallopt(M_MMAP_THRESHOLD, 32 * kMiB);
  mallopt(M_TRIM_THRESHOLD, 128 * kMiB);
}

void release_code_pages() {
  const auto release = [](dl_phdr_info* library, size_t /*size*/, void* /*data*/) {
    const auto page_bytes = static_cast<uintptr_t>(getpagesize());
    for (const Elf64_Phdr& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
      if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0) continue;
      const uintptr_t start = library->dlpi_addr + segment.p_vaddr;
      const uintptr_t first = (start + page_bytes - 1) / page_bytes * page_bytes;
      const uintptr_t end = (start + segment.p_memsz) / page_bytes * page_bytes;
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers.
      if (first < end) madvise(reinterpret_cast<void*>(first), end - first, MADV_DONTNEED);
    }
    return 0;
  };
  dl_iterate_phdr(release, nullptr);
}

}  // namespace ainode
