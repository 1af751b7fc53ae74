#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ainode/base/file.h"
#include "ainode/base/units.h"

namespace ainode {

// Serialized series, kept until a call ends so that any can be sent again. The first few stay in
// memory and the rest go to a temporary file.
class SeriesSpool {
 public:
  explicit SeriesSpool(int64_t memory_bytes = 16 * kMiB) : memory_limit_bytes_(memory_bytes) {}

  void add(std::string_view record);
  std::string read(int64_t index) const;
  int64_t bytes_of(int64_t index) const { return offsets_.at(index + 1) - offsets_.at(index); }
  int64_t size() const { return std::ssize(offsets_) - 1; }

 private:
  int64_t memory_limit_bytes_;
  // Where each record starts and the last one ends, counting through memory and then the file.
  std::vector<int64_t> offsets_ = {0};
  std::string memory_;
  std::optional<File> file_;
};

}  // namespace ainode
