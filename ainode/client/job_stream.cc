#include "ainode/client/job_stream.h"

#include "ainode/client/cluster_stream.h"
#include "ainode/client/node_stream.h"
#include "ainode/common/base/packed.h"
#include "ainode/common/net/serialize.h"

namespace ainode {

// NOLINTNEXTLINE(misc-no-recursion): a member has no members.
int64_t size_bytes(const api::SeriesResult& result) {
  const auto bytes_of = [](const api::SeriesResult& part) {
    return kKiB + 5 * std::ssize(part.times) + std::ssize(part.quantiles) +
           2 * std::ssize(part.basis.deviations) + 2 * std::ssize(part.basis.history);
  };
  int64_t bytes = bytes_of(result);
  for (const api::SeriesResult& window : result.windows) bytes += bytes_of(window);
  for (const api::SeriesResult& member : result.members) bytes += size_bytes(member);
  return bytes;
}

std::unique_ptr<JobStream> JobStream::open(Endpoint endpoint, api::JobOptions options,
                                           Clock::time_point start) {
  if (endpoint.cluster)
    return std::make_unique<ClusterStream>(*endpoint.cluster, endpoint, std::move(options), start);
  return std::make_unique<NodeStream>(std::move(endpoint), std::move(options), start);
}

int64_t JobStream::add(const api::Series& series) { return add_serialized(serialize(series)); }

int64_t JobStream::add_serialized(std::string series) {
  AINODE_ASSERT(!input_has_ended_);
  const int64_t index = added_++;
  spool_.add(index, std::move(series));
  on_added(index);
  return index;
}

int64_t JobStream::add_oversized(const std::string& key, int64_t bytes) {
  refuse(added_, key, bytes);
  return added_++;
}

void JobStream::set_latest_times(const std::vector<int64_t>& times) {
  AINODE_ASSERT(!has_opened_);
  options_.__set_latest_times(pack(times));
}

std::vector<api::SeriesResult> JobStream::poll(Clock::time_point deadline) {
  while (!is_done_ && results_bytes_ < kBatchBytes) {
    check_timeout();
    if (!advance(deadline) || Clock::now() >= deadline || waits_for_input()) break;
  }
  results_bytes_ = 0;
  return std::exchange(results_, {});
}

// A node keeps the deadline too, but it may be stalled, or not yet reached.
void JobStream::check_timeout() const {
  if (options_.timeout <= 0 || seconds_since(start_) <= options_.timeout) return;
  fail(ErrorCode::kDeadlineExceeded, "the call passed its timeout of {:.12g} seconds",
       options_.timeout);
}

void JobStream::deliver(int64_t index, api::SeriesResult result) {
  spool_.forget(index);
  result.__set_index(index);
  results_bytes_ += size_bytes(result);
  results_.push_back(std::move(result));
}

void JobStream::refuse(int64_t index, const std::string& key, int64_t bytes) {
  const bool is_group = !options_.group_cols.empty();
  const std::string reason = formatted(
      "the {} takes {}, and the node takes {} (max_frame_size and max_queued_memory under "
      "[limits]); filter out its oldest rows{}",
      is_group ? "group" : "series", format_bytes(bytes), format_bytes(most_series_bytes_),
      is_group ? ", or use smaller groups" : "");
  if (fails_on_error(options_)) {
    fail(ErrorCode::kBadSeries, "series {} is too_large: {}", key, reason);
  }
  api::SeriesResult result;
  result.__set_status("too_large");
  result.__set_message(reason);
  deliver(index, std::move(result));
}

}  // namespace ainode
