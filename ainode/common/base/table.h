#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ainode {

// The text with a space for each control character, so that a file's text cannot steer a terminal.
std::string printable(std::string_view text);

// The number with just enough decimals to tell it from one that is `step` away.
std::string format_to_step(double number, double step);

// Lines of aligned columns; those from `first_number_column` on are flush right. All rows are as
// long as the first.
std::string format_table(const std::vector<std::vector<std::string>>& rows,
                         size_t first_number_column = SIZE_MAX);

}  // namespace ainode
