#include "ainode/common/os/control_group.h"

#include <algorithm>
#include <vector>

#include "ainode/common/base/text.h"
#include "ainode/common/base/units.h"
#include "ainode/common/os/file.h"

namespace ainode {
namespace {

// The folders of the process's group and of those above it. `controller` is empty for version 2. A
// container may see its own group as the top, under a path that it does not have.
std::vector<std::string> folders_of(const std::string& root, std::string_view controller) {
  const std::string membership = read_if_present(root + "/proc/self/cgroup");
  std::string_view group;
  for (const std::string_view line : split(membership, '\n')) {
    // As in "4:cpu,cpuacct:/system.slice/ainode.service".
    const std::vector<std::string_view> fields = split(line, ':');
    if (fields.size() >= 3 && std::ranges::count(split(fields[1], ','), controller) > 0)
      group = line.substr(fields[0].size() + fields[1].size() + 2);
  }
  std::vector<std::string> folders;
  while (true) {
    folders.push_back(formatted("{}/sys/fs/cgroup/{}{}/", root, controller, group));
    if (!group.starts_with('/')) return folders;
    group = group.substr(0, group.rfind('/'));
  }
}

}  // namespace

ControlGroupLimits ControlGroupLimits::read(const std::string& root) {
  ControlGroupLimits limits;
  // With no limit a file says "max" or -1.
  const auto limit_memory = [&](const std::string& path) {
    limits.memory_bytes =
        std::min(limits.memory_bytes, parse_integer(read_if_present(path)).value_or(INT64_MAX));
  };
  const auto limit_cores = [&](std::string_view quota_text, std::string_view period_text) {
    const int64_t quota = parse_integer(quota_text).value_or(0);
    const int64_t period = parse_integer(period_text).value_or(0);
    if (quota > 0 && period > 0) limits.cores = std::min(limits.cores, divide_up(quota, period));
  };
  for (const std::string& folder : folders_of(root, "")) {
    limit_memory(folder + "memory.max");
    const std::string setting = read_if_present(folder + "cpu.max");
    limit_cores(split(setting, ' ').front(), split(setting, ' ').back());
  }
  for (const std::string& folder : folders_of(root, "memory"))
    limit_memory(folder + "memory.limit_in_bytes");
  for (const std::string& folder : folders_of(root, "cpu")) {
    limit_cores(read_if_present(folder + "cpu.cfs_quota_us"),
                read_if_present(folder + "cpu.cfs_period_us"));
  }
  return limits;
}

}  // namespace ainode
