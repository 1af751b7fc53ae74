#include "udf/postgres/bridge/result_queue.h"

#include "ainode/client/job_stream.h"

namespace ainode::postgres {

void ResultQueue::expect(int64_t index, std::span<const std::byte> key) {
  waiting_[index] = {.key = {key.begin(), key.end()}, .bytes = std::ssize(key)};
  waiting_bytes_ += std::ssize(key);
}

void ResultQueue::answer(int64_t index, std::vector<api::SeriesResult> parts) {
  AINODE_ASSERT(waiting_.contains(index));
  Entry& entry = answered_.insert(waiting_.extract(index)).position->second;
  waiting_bytes_ -= entry.bytes;
  entry.parts = std::move(parts);
  for (const api::SeriesResult& part : entry.parts) entry.bytes += size_bytes(part);
  answered_bytes_ += entry.bytes;
}

std::optional<ResultQueue::Entry> ResultQueue::take() {
  constexpr int64_t kMostHeldBytes = 8 * kMiB;
  if (answered_.empty()) return std::nullopt;
  const bool is_next = waiting_.empty() || answered_.begin()->first < waiting_.begin()->first;
  if (!is_next && answered_bytes_ <= kMostHeldBytes) return std::nullopt;
  Entry entry = std::move(answered_.extract(answered_.begin()).mapped());
  answered_bytes_ -= entry.bytes;
  return entry;
}

}  // namespace ainode::postgres
