#include "ainode/files/notes.h"

#include <iostream>
#include <utility>

#include "ainode/base/table.h"
#include "ainode/base/text.h"

namespace ainode {

void note(std::string_view message) {
  std::string_view start = "ainode: ";
  for (const std::string_view line : split(message, '\n')) {
    if (!line.empty()) std::cerr << std::exchange(start, "  ") << printable(line) << '\n';
  }
}

}  // namespace ainode
