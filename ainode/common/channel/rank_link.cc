#include "ainode/common/channel/rank_link.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <climits>

#include "ainode/common/base/clock.h"

namespace ainode {

// A rank is at most one meeting ahead of another, so two votes and two slots do.
struct RankLink::Mailbox {
  void arrive(uint32_t meeting) {
    meetings = meeting;
    if (sleepers > 0) syscall(SYS_futex, &meetings, FUTEX_WAKE, INT_MAX);
  }

  // std::atomic's own wait is not woken by another process.
  void wait_while_at(uint32_t meeting) {
    // Ranks of equal speed come within moments of each other, and waking takes longer.
    const Clock::time_point sleep_at = seconds_from_now(0.0005);
    while (meetings == meeting) {
      if (Clock::now() < sleep_at) continue;
      ++sleepers;
      syscall(SYS_futex, &meetings, FUTEX_WAIT, meeting, nullptr);
      --sleepers;
    }
  }

  std::atomic<uint32_t> meetings;
  std::atomic<uint32_t> sleepers;
  std::array<Vote, 2> votes;
  alignas(64) std::array<std::array<float, kSlotFloats>, 2> slots;
};

Fd RankLink::create_segment(int64_t ranks) {
  Fd segment(memfd_create("ainode-ranks", MFD_CLOEXEC));
  if (!segment || ftruncate(segment.get(), ranks * int64_t{sizeof(Mailbox)}) != 0) {
    fail_errno("cannot create the memory that a split model's workers share");
  }
  return segment;
}

RankLink::RankLink(const Fd& segment, int64_t rank, int64_t ranks) : rank_(rank), ranks_(ranks) {
  const size_t bytes = ranks * sizeof(Mailbox);
  void* const mapped =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, segment.get(), 0);
  if (mapped == MAP_FAILED) fail_errno("cannot map the memory that a split model's workers share");
  mailboxes_ = {mapped, [bytes](void* start) { munmap(start, bytes); }};
}

RankLink& RankLink::alone() {
  static RankLink link;
  return link;
}

RankLink::Mailbox& RankLink::mailbox_of(int64_t rank) const {
  return static_cast<Mailbox*>(mailboxes_.get())[rank];
}

RankLink::Vote RankLink::vote(Vote own) {
  if (ranks_ == 1) return own;
  const uint32_t before = meetings_++;
  mailbox_of(rank_).votes[meetings_ % 2] = own;
  mailbox_of(rank_).arrive(meetings_);
  Vote highest = own;
  for (int64_t rank = 0; rank < ranks_; ++rank) {
    mailbox_of(rank).wait_while_at(before);
    highest = std::max(highest, mailbox_of(rank).votes[meetings_ % 2]);
  }
  return highest;
}

bool RankLink::any(bool holds) {
  const Vote highest = vote(holds ? Vote::kYes : Vote::kNo);
  if (highest == Vote::kGivingUp) throw PeerGaveUp();
  return highest == Vote::kYes;
}

float* RankLink::outgoing() const { return mailbox_of(rank_).slots[(meetings_ + 1) % 2].data(); }

float* RankLink::incoming(int64_t rank) const {
  return mailbox_of(rank).slots[meetings_ % 2].data();
}

}  // namespace ainode
