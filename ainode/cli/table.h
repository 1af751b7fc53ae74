#pragma once

#include <string>
#include <vector>

namespace ainode {

// Lines of aligned columns. All rows are as long as the first.
std::string format_table(const std::vector<std::vector<std::string>>& rows);

}  // namespace ainode
