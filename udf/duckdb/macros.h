#pragma once

#include <string>
#include <vector>

namespace ainode::duck {

// The statements that create the functions which users call. Each passes its arguments to
// read_arguments, and expands to the query of statement.h.
std::vector<std::string> macro_definitions(bool has_time_zones);

}  // namespace ainode::duck
