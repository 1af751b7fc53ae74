#include "ainode/cli/files/csv_quotes.h"

#include <algorithm>

#include "ainode/cli/files/spelled_number.h"
#include "ainode/cli/files/spelled_time.h"
#include "ainode/common/base/error.h"

namespace ainode {
namespace {

// Whether the line ends inside a quoted cell. A quote in the middle of a cell is only text.
bool ends_in_quotes(std::string_view line, char delimiter, bool in_quotes) {
  bool may_open = !in_quotes;
  for (const char character : line) {
    if (character == '"' && (in_quotes || may_open)) {
      in_quotes = !in_quotes;
      // The second of a doubled quote opens the cell again.
      may_open = true;
    } else if (!in_quotes) {
      may_open = character == delimiter || (may_open && character == ' ');
    }
  }
  return in_quotes;
}

// The number of cells of a line that would be a row without its quotes, or else 0.
size_t width_as_a_row(std::string line, char delimiter) {
  std::erase(line, '"');
  const std::vector<std::string_view> cells = split(line, delimiter);
  const auto is_time_or_number = [](std::string_view cell) {
    return is_time(trim_cell(cell)) || is_number(trim_cell(cell));
  };
  return std::ranges::count_if(cells, is_time_or_number) >= 2 ? cells.size() : 0;
}

[[noreturn]] void reject_quote(int64_t line, std::string_view effect) {
  fail_invalid(
      "line {} opens a cell with a double quote that {}; close or remove that quote. Inside a "
      "quoted cell, a quote is written twice",
      line, effect);
}

}  // namespace

void check_quotes(std::istream& text, char delimiter, size_t columns) {
  // The line on which the open cell began, or 0.
  int64_t opened_on = 0;
  bool opened_in_a_whole_row = false;
  std::string line;
  for (int64_t number = 1; std::getline(text, line); ++number) {
    if (opened_on == 0 && line.find('"') == std::string::npos) continue;
    // A cell may hold line breaks, but not what looks like the next row.
    if (opened_on > 0 && opened_in_a_whole_row && width_as_a_row(line, delimiter) == columns) {
      reject_quote(opened_on, formatted("is still open in the row on line {}", number));
    }
    if (!ends_in_quotes(line, delimiter, opened_on > 0)) {
      opened_on = 0;
    } else if (opened_on == 0) {
      opened_on = number;
      // It is wider if the quoted text has a delimiter.
      opened_in_a_whole_row = width_as_a_row(line, delimiter) >= columns;
    }
  }
  if (opened_on > 0) reject_quote(opened_on, "is never closed");
}

}  // namespace ainode
