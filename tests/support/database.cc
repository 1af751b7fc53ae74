#include "tests/support/database.h"

namespace ainode::test {

std::vector<std::string> Database::rows(const std::string& query) const {
  std::vector<std::string> lines;
  // EXECUTE cannot be nested, so its statement casts its own columns.
  for_each_row(query.starts_with("EXECUTE") ? query : as_text(query),
               [&](std::span<const Cell> cells) {
                 std::vector<std::string_view> texts;
                 for (const Cell& cell : cells) texts.push_back(cell.value_or("NULL"));
                 lines.push_back(join(texts, " | "));
               });
  return lines;
}

}  // namespace ainode::test
