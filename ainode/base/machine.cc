#include "ainode/base/machine.h"

#include <link.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>
#include <span>

#include <algorithm>
#include <set>
#include <string>

#include "ainode/base/error.h"
#include "ainode/base/file.h"
#include "ainode/base/units.h"

namespace ainode {
namespace {

std::string read_if_present(const std::string& path) {
  return access(path.c_str(), R_OK) == 0 ? std::string(trim(read_file(path))) : std::string();
}

// The setting `name` of this process's (version 2) control group and of each one above it.
std::vector<std::string> control_group_settings(std::string_view name) {
  const std::string membership = read_if_present("/proc/self/cgroup");
  std::string_view group;
  for (const std::string_view line : split(membership, '\n')) {
    if (line.starts_with("0::/")) group = line.substr(3);
  }
  std::vector<std::string> settings;
  while (true) {
    settings.push_back(read_if_present(cat("/sys/fs/cgroup", group, "/", name)));
    if (group.empty()) return settings;
    group = group.substr(0, group.rfind('/'));
  }
}

}  // namespace

int64_t machine_memory_bytes() {
  int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  std::vector<std::string> limits = control_group_settings("memory.max");
  limits.push_back(read_if_present("/sys/fs/cgroup/memory/memory.limit_in_bytes"));
  for (const std::string& limit : limits) {
    bytes = std::min(bytes, parse_integer(limit).value_or(bytes));
  }
  return bytes;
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
      fail_invalid("'", text, "' is not a list of cores, such as '0-3,8'");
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
    ranges.push_back(first == cores[i] ? cat(first) : cat(first, "-", cores[i]));
  }
  return join(ranges, ",");
}

int useful_threads(const std::vector<int>& cores) {
  std::set<std::string> physical;
  for (const int core : cores) {
    const std::string siblings =
        read_if_present(cat("/sys/devices/system/cpu/cpu", core, "/topology/thread_siblings_list"));
    physical.insert(siblings.empty() ? cat(core) : siblings);
  }
  auto threads = static_cast<int64_t>(physical.size());
  for (const std::string& setting : control_group_settings("cpu.max")) {
    const std::vector<std::string_view> parts = split(setting, ' ');
    const auto quota = parse_integer(parts.front());
    const auto period = parse_integer(parts.back());
    if (quota && period && *period > 0) threads = std::min(threads, divide_up(*quota, *period));
  }
  return static_cast<int>(std::max<int64_t>(threads, 1));
}

void pin_to_cores(const std::vector<int>& cores) {
  cpu_set_t set;
  CPU_ZERO(&set);
  for (const int core : cores) CPU_SET(core, &set);
  if (sched_setaffinity(0, sizeof(set), &set) != 0) {
    fail_errno(cat("cannot pin to cores ", join(cores)));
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
