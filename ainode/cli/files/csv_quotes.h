#pragma once

#include <istream>

namespace ainode {

// Throws an Error that gives the line of a double quote which opens a cell by mistake. The rows
// after it would become part of that cell, and DuckDB drops them without a word.
void check_quotes(std::istream& text, char delimiter, size_t columns);

}  // namespace ainode
