#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ainode/common/base/units.h"
#include "ainode/common/os/file.h"

namespace ainode::duck {

// Records of bytes that are written once and read back by their offset. The newest are in memory,
// and the rest in a temporary file, so its memory does not grow with their number.
class SpillLog {
 public:
  // Returns the record's offset. Offsets start at 0, and the next record follows at `end()`.
  int64_t append(std::string_view record);
  int64_t end() const { return spilled_bytes_ + std::ssize(tail_); }
  // Reads the record at `offset`, and moves `offset` to the next one.
  std::string read(int64_t& offset) const;

 private:
  static constexpr int64_t kMemoryBytes = 16 * kMiB;

  void copy(int64_t& offset, void* out, size_t bytes) const;

  std::optional<File> file_;
  int64_t spilled_bytes_ = 0;
  std::string tail_;
};

}  // namespace ainode::duck
