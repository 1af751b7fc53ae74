#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ainode {

// Where the table is in a text file. DuckDB's own sniffer takes a padded title for the header, and
// a decimal comma for the delimiter.
struct CsvLayout {
  char delimiter = ',';
  // One for each column; empty where the file has none.
  std::vector<std::string> names;
  // The size of all that comes before the rows: titles, the header, units.
  size_t preamble_bytes = 0;
  // How many lines before the rows are neither empty nor the header.
  int skipped_lines = 0;
  // The first label of each leading column that writes a label only on the first of its rows, as a
  // pivot table does.
  std::vector<std::string> outline_labels;
};

// `head` is the start of the text, in whole lines. Throws an Error if it holds no table.
CsvLayout find_layout(std::string_view head, std::optional<char> delimiter);

}  // namespace ainode
