#pragma once

#include <cstdint>
#include <string>

namespace ainode {

// The tightest limits of this process's control groups and of those above them, in version 1 or 2.
struct ControlGroupLimits {
  // `root` is the folder that holds proc/ and sys/.
  static ControlGroupLimits read(const std::string& root = "");

  int64_t memory_bytes = INT64_MAX;
  // The CPU quota, rounded up to whole cores.
  int64_t cores = INT64_MAX;
};

}  // namespace ainode
