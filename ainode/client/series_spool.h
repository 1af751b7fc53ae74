#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ainode/common/base/units.h"
#include "ainode/common/os/file.h"

namespace ainode {

// Serialized series, each kept until it is answered so that it can be sent again. What does not
// fit in memory goes to a temporary file.
class SeriesSpool {
 public:
  explicit SeriesSpool(int64_t memory_bytes = 16 * kMiB) : free_memory_bytes_(memory_bytes) {}

  void add(int64_t index, std::string record);
  // Harmless for an index that it does not hold.
  void forget(int64_t index);

  std::string read(int64_t index) const;
  // Without a copy, and until the record is forgotten. Nothing if it is in the file.
  std::optional<std::string_view> view(int64_t index) const;
  int64_t bytes_of(int64_t index) const { return records_.at(index).bytes; }

  // Of the records that it holds.
  std::vector<int64_t> indexes() const;
  int64_t size() const { return std::ssize(records_); }
  int64_t bytes() const { return bytes_; }

 private:
  struct Record {
    int64_t bytes = 0;
    // Empty if it is in the file.
    std::string in_memory;
    int64_t file_offset = 0;
  };

  std::map<int64_t, Record> records_;
  int64_t bytes_ = 0;
  int64_t free_memory_bytes_;
  std::optional<File> file_;
};

}  // namespace ainode
