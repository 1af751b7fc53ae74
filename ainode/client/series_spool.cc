#include "ainode/client/series_spool.h"

namespace ainode {

void SeriesSpool::add(int64_t index, std::string record) {
  Record kept{std::ssize(record)};
  if (kept.bytes <= free_memory_bytes_) {
    free_memory_bytes_ -= kept.bytes;
    kept.in_memory = std::move(record);
  } else {
    if (!file_) file_ = File::temporary();
    kept.file_offset = file_->size();
    file_->write_at(kept.file_offset, record);
  }
  bytes_ += kept.bytes;
  records_[index] = std::move(kept);
}

void SeriesSpool::forget(int64_t index) {
  const auto entry = records_.extract(index);
  if (entry.empty()) return;
  bytes_ -= entry.mapped().bytes;
  free_memory_bytes_ += std::ssize(entry.mapped().in_memory);
  if (records_.empty()) file_.reset();
}

std::optional<std::string_view> SeriesSpool::view(int64_t index) const {
  const Record& record = records_.at(index);
  if (std::ssize(record.in_memory) != record.bytes) return std::nullopt;
  return record.in_memory;
}

std::string SeriesSpool::read(int64_t index) const {
  const Record& record = records_.at(index);
  if (!file_ || view(index)) return record.in_memory;
  std::string bytes(record.bytes, '\0');
  file_->read_at(record.file_offset, bytes.data(), bytes.size());
  return bytes;
}

std::vector<int64_t> SeriesSpool::indexes() const {
  std::vector<int64_t> held;
  held.reserve(records_.size());
  for (const auto& [index, record] : records_) held.push_back(index);
  return held;
}

}  // namespace ainode
