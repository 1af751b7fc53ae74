#pragma once

#include <cstdint>
#include <string>

namespace ainode {

// The memory and CPU that a container or systemd allows this process: the tightest limits of its
// cgroups (v1 or v2) and their parents.
struct ControlGroupLimits {
  // `root` is the folder that holds proc/ and sys/.
  static ControlGroupLimits read(const std::string& root = "");

  int64_t memory_bytes = INT64_MAX;
  // The CPU quota, rounded up to whole cores.
  int64_t cores = INT64_MAX;
};

}  // namespace ainode
