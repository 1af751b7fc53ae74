#include "udf/duckdb/spill_log.h"

namespace ainode::duck {

int64_t SpillLog::append(std::string_view record) {
  const int64_t offset = end();
  const size_t bytes = record.size();
  tail_.append(reinterpret_cast<const char*>(&bytes), sizeof(bytes)).append(record);
  if (std::ssize(tail_) > kMemoryBytes) {
    if (!file_) file_ = File::temporary();
    file_->write_at(spilled_bytes_, tail_);
    spilled_bytes_ += std::ssize(tail_);
    tail_.clear();
  }
  return offset;
}

std::string SpillLog::read(int64_t& offset) const {
  size_t bytes = 0;
  copy(offset, &bytes, sizeof(bytes));
  std::string record(bytes, '\0');
  copy(offset, record.data(), bytes);
  return record;
}

// A record is wholly in the file or wholly in memory.
void SpillLog::copy(int64_t& offset, void* out, size_t bytes) const {
  if (file_ && offset < spilled_bytes_) {
    file_->read_at(offset, out, bytes);
  } else {
    tail_.copy(static_cast<char*>(out), bytes, offset - spilled_bytes_);
  }
  offset += static_cast<int64_t>(bytes);
}

}  // namespace ainode::duck
