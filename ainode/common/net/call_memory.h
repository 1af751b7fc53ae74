#pragma once

#include "ainode/common/base/memory_budget.h"
#include "ainode/common/net/stream.h"

namespace ainode {

// The memory that one connection's current call has reserved, out of the budget for all calls.
class CallMemory {
 public:
  // A frame is in memory three times: as bytes, as Thrift's structures, and as the node's own.
  static constexpr int64_t kCopies = 3;

  explicit CallMemory(MemoryBudget& shared) : shared_(shared), place_(shared) {}

  // Reserves memory for a frame, which makes its sender wait until there is enough. Throws an Error
  // after `patience_seconds`; the connection then keeps its place in the queue for a retry.
  void begin_call(int64_t frame_bytes, double patience_seconds, const Stream& stream);
  // Reserves more for the current call. Throws an Error at once if the budget is used up.
  void take(int64_t bytes);
  // The same for a reply, which may pass the limit, since sending it is what frees memory. False if
  // the limit is passed already.
  bool take_for_reply(int64_t bytes);
  void end_call();

 private:
  bool needs_more(int64_t bytes) const;
  void hold(int64_t bytes);

  MemoryBudget& shared_;
  MemoryBudget::Place place_;
  // What the call uses, which may be less than what is held for it.
  int64_t taken_bytes_ = 0;
  int64_t held_bytes_ = 0;
  MemoryBudget::Hold hold_{nullptr, MemoryBudget::Release{0}};
};

}  // namespace ainode
