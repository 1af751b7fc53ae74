#pragma once

#include <string>
#include <string_view>

#include "ainode/base/text.h"

// What the command line's programs have in common.
namespace ainode {

// Exit statuses.
inline constexpr int kFailed = 1;
inline constexpr int kBadUsage = 2;

inline std::string usage_error(std::string_view cause, std::string_view command) {
  return cat("ainode: ", cause, "\nRun `", command, " --help` for the usage.\n");
}

}  // namespace ainode
