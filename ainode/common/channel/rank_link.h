#pragma once

#include <cstdint>
#include <memory>

#include "ainode/common/base/error.h"
#include "ainode/common/os/file.h"

namespace ainode {

// Lets the workers (ranks) of a split model synchronise and exchange sums, through shared memory.
// A meeting is a barrier with a vote, and all ranks make the same calls in the same order. It has
// no timeout, since the node notices a rank that dies or hangs, and then ends them all.
class RankLink {
 public:
  static constexpr int64_t kMostRanks = 16;
  static constexpr int64_t kSlotFloats = int64_t{1} << 18;

  // Thrown by a meeting for which another rank has called `give_up`.
  struct PeerGaveUp : Error {
    PeerGaveUp() : Error(ErrorCode::kResourceExhausted, "another rank ran out of memory") {}
  };

  // The shared memory of one set of workers. It has no name, so it does not outlive them.
  static Fd create_segment(int64_t ranks);
  RankLink(const Fd& segment, int64_t rank, int64_t ranks);
  // The link of a model that is not split, whose meetings return at once.
  static RankLink& alone();

  int64_t rank() const { return rank_; }
  int64_t ranks() const { return ranks_; }

  // Meets the others, and returns whether any rank's `holds` was true.
  bool any(bool holds);
  void meet() { any(false); }
  // Called in place of the next meeting, which then throws PeerGaveUp in the other ranks.
  void give_up() { vote(Vote::kGivingUp); }

  // A rank writes kSlotFloats values to `outgoing` before a meeting. Every rank can then read them
  // from `incoming`, until its next meeting.
  float* outgoing() const;
  float* incoming(int64_t rank) const;

 private:
  enum class Vote : uint8_t { kNo, kYes, kGivingUp };
  struct Mailbox;

  RankLink() = default;
  // Holds a meeting, and returns the highest vote of any rank.
  Vote vote(Vote own);
  Mailbox& mailbox_of(int64_t rank) const;

  std::shared_ptr<void> mailboxes_;
  int64_t rank_ = 0;
  int64_t ranks_ = 1;
  uint32_t meetings_ = 0;
};

}  // namespace ainode
