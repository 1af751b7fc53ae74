#include "ainode/client/series_spool.h"

namespace ainode {

void SeriesSpool::add(std::string_view record) {
  const int64_t end = offsets_.back() + std::ssize(record);
  if (end <= memory_limit_bytes_) {
    memory_ += record;
  } else {
    if (!file_) file_ = File::temporary();
    file_->write_at(offsets_.back() - std::ssize(memory_), record);
  }
  offsets_.push_back(end);
}

std::string SeriesSpool::read(int64_t index) const {
  const int64_t start = offsets_.at(index);
  const int64_t end = offsets_.at(index + 1);
  if (!file_ || end <= std::ssize(memory_)) return memory_.substr(start, end - start);
  std::string record(end - start, '\0');
  file_->read_at(start - std::ssize(memory_), record.data(), record.size());
  return record;
}

}  // namespace ainode
