#pragma once

#include <string>

#include "ainode/base/file.h"

namespace ainode {

// In lower-case hexadecimal.
std::string sha256_of(const File& file);

}  // namespace ainode
