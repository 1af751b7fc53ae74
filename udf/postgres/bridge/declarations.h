#pragma once

#include <string>

namespace ainode::postgres {

// See ainode_declarations in bridge.h.
std::string declarations_query();

}  // namespace ainode::postgres
