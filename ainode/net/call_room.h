#pragma once

#include "ainode/base/error.h"
#include "ainode/base/room.h"
#include "ainode/base/units.h"

namespace ainode {

// What one connection's call under way holds of the room that all calls share.
class CallRoom {
 public:
  // A call may hold this much uncounted, so that small ones pass whatever the others do.
  static constexpr int64_t kFreeBytes = 256 * kKiB;

  explicit CallRoom(Room& shared) : shared_(shared) {}

  // Throws an Error if the room is full and other calls have a part in that.
  void take(int64_t bytes) {
    taken_bytes_ += bytes;
    if (taken_bytes_ <= kFreeBytes) return;
    hold_.reset();
    hold_ = shared_.hold(taken_bytes_ - kFreeBytes);
    if (shared_.free_bytes() >= 0 || shared_.held_bytes() == taken_bytes_ - kFreeBytes) return;
    fail(ErrorCode::kResourceExhausted,
         "the calls under way fill the node's memory; try again shortly, or raise ",
         "max_queued_memory under [limits]", kInTheConfig);
  }

  void end_call() {
    taken_bytes_ = 0;
    hold_.reset();
  }

 private:
  Room& shared_;
  int64_t taken_bytes_ = 0;
  Room::Hold hold_{nullptr, Room::Release{0}};
};

}  // namespace ainode
