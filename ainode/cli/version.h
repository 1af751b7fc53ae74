#pragma once

namespace ainode {

// What `ainode --version` prints. cmake/write_version.cmake defines it at each build.
const char* version_line();

}  // namespace ainode
