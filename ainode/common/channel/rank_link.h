#pragma once

#include <cstdint>
#include <memory>

#include "ainode/common/base/error.h"
#include "ainode/common/os/file.h"

namespace ainode {

// How the workers of a split model meet, through memory that they share. All ranks make the same
// calls in the same order. A meeting waits for ever: the node sees a rank die or hang, and ends
// them all.
class RankLink {
 public:
  static constexpr int64_t kMostRanks = 16;
  static constexpr int64_t kSlotFloats = int64_t{1} << 18;

  // A meeting throws it when another rank has come with `give_up`.
  struct PeerGaveUp : Error {
    PeerGaveUp() : Error(ErrorCode::kResourceExhausted, "another rank ran out of memory") {}
  };

  // For one life of the ranks. It has no name, so it does not outlive them.
  static Fd create_segment(int64_t ranks);
  RankLink(const Fd& segment, int64_t rank, int64_t ranks);
  // Of a model that is not split.
  static RankLink& alone();

  int64_t rank() const { return rank_; }
  int64_t ranks() const { return ranks_; }

  // Meets the others, and returns whether any rank's `holds` was true.
  bool any(bool holds);
  void meet() { any(false); }
  // Stands in for whichever meeting the others come to next.
  void give_up() { vote(Vote::kGivingUp); }

  // What this rank writes here before a meeting, all read from `incoming` until their next one.
  float* outgoing() const;
  float* incoming(int64_t rank) const;

 private:
  enum class Vote : uint8_t { kNo, kYes, kGivingUp };
  struct Mailbox;

  RankLink() = default;
  // Returns the highest.
  Vote vote(Vote own);
  Mailbox& mailbox_of(int64_t rank) const;

  std::shared_ptr<void> mailboxes_;
  int64_t rank_ = 0;
  int64_t ranks_ = 1;
  uint32_t meetings_ = 0;
};

}  // namespace ainode
