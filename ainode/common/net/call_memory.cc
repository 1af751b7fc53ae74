#include "ainode/common/net/call_memory.h"

namespace ainode {
namespace {

// A call may hold this much uncounted, so that polls and admin calls pass whatever the others do.
constexpr int64_t kFreeBytes = 16 * kKiB;

[[noreturn]] void fail_full() {
  fail(ErrorCode::kResourceExhausted,
       "the calls under way fill the node's memory; try again shortly, or raise max_queued_memory "
       "under [limits]{}",
       kInTheConfig);
}

}  // namespace

void CallMemory::begin_call(int64_t frame_bytes, double patience_seconds, const Stream& stream) {
  taken_bytes_ = kCopies * frame_bytes;
  if (taken_bytes_ <= kFreeBytes) return;
  // With room for an ordinary reply, so that the call is not refused once its work is done.
  const int64_t bytes = std::min(taken_bytes_ + frame_bytes, shared_.most_bytes());
  const Clock::time_point deadline = seconds_from_now(patience_seconds);
  while (true) {
    hold_ = place_.try_hold({bytes, bytes <= shared_.light_bytes()});
    if (hold_) break;
    if (Clock::now() > deadline || stream.breaks_by(seconds_from_now(0.005))) fail_full();
  }
  held_bytes_ = bytes;
}

bool CallMemory::needs_more(int64_t bytes) const {
  return taken_bytes_ + bytes > std::max(held_bytes_, kFreeBytes);
}

void CallMemory::hold(int64_t bytes) {
  if (needs_more(bytes)) {
    held_bytes_ = taken_bytes_ + bytes;
    hold_ = shared_.hold(held_bytes_);
  }
  taken_bytes_ += bytes;
}

void CallMemory::take(int64_t bytes) {
  const int64_t total_bytes = taken_bytes_ + bytes;
  // A lone call may have the largest frame, and a reply of the same size.
  if (total_bytes > shared_.most_bytes() / 2 * 3) {
    fail(ErrorCode::kResourceExhausted,
         "the call needs over {} of the node's memory; send fewer series, or raise "
         "max_queued_memory under [limits]{}",
         format_bytes(total_bytes), kInTheConfig);
  }
  // A large call leaves room for two small ones.
  const int64_t kept_bytes = total_bytes > shared_.light_bytes() ? 2 * shared_.light_bytes() : 0;
  if (needs_more(bytes) && total_bytes - held_bytes_ > shared_.free_bytes() - kept_bytes &&
      !shared_.is_alone(held_bytes_)) {
    fail_full();
  }
  hold(bytes);
}

bool CallMemory::take_for_reply(int64_t bytes) {
  if (needs_more(bytes) && shared_.free_bytes() < 0) return false;
  hold(bytes);
  return true;
}

void CallMemory::end_call() {
  taken_bytes_ = 0;
  held_bytes_ = 0;
  hold_.reset();
}

}  // namespace ainode
