#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ainode {

// With a space for each control character, so that a file's text cannot steer a terminal.
std::string printable(std::string_view text);

// With as many decimals as tell apart numbers that are `step` from each other.
std::string format_to_step(double number, double step);

// Lines of aligned columns; those from `first_number_column` on are flush right. All rows are as
// long as the first.
std::string format_table(const std::vector<std::vector<std::string>>& rows,
                         size_t first_number_column = SIZE_MAX);

}  // namespace ainode
