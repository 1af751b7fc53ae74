#include "ainode/cli/files/notes.h"

#include <iostream>
#include <utility>

#include "ainode/common/base/table.h"
#include "ainode/common/base/text.h"

namespace ainode {

void note(std::string_view message) {
  std::string_view start = "ainode: ";
  for (const std::string_view line : split(message, '\n')) {
    if (!line.empty()) std::cerr << std::exchange(start, "  ") << printable(line) << '\n';
  }
}

}  // namespace ainode
