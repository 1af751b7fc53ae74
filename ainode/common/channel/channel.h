#pragma once

#include <memory>
#include <optional>

#include "ainode/common/channel/messages.h"
#include "ainode/common/os/file.h"

namespace ainode {

// One end of the link between the node and one worker, for that worker's life.
//
// A shared segment holds slots for each direction, used in turn, with one writer each and no lock,
// so either side may be killed at any moment. A socket says when a slot is full, and its
// end-of-file that the peer is gone. The segment has no name, so it does not outlive the two
// processes.
class Channel {
 public:
  // What the worker inherits, and the descriptor numbers at which it does.
  struct WorkerEnd {
    Fd socket;
    Fd segment;
  };
  static constexpr int kWorkerSocketFd = 3;
  static constexpr int kWorkerSegmentFd = 4;
  static constexpr int kRankLinkFd = 5;

  struct Size {
    // How many messages may be unanswered.
    int64_t depth = 1;
    int64_t slot_bytes = message::kCpuSlotBytes;
  };

  // Makes the node's end.
  static Channel create(WorkerEnd& worker_end, Size size);
  static Channel open(WorkerEnd worker_end);

  Channel(Channel&&) noexcept;
  ~Channel();

  // Readable when `receive` will not block.
  int fd() const { return socket_.get(); }

  bool has_message() const;

  // A peer that is gone is not an error here; `receive` tells of it.
  void send(const message::Message& message);
  // Nothing when the peer is gone. Throws an Error for a malformed message.
  std::optional<message::Message> receive();

  // The node asks the worker to give up an unanswered batch, 0 being the oldest.
  void request_cancel(int64_t place);
  // In the worker: whether the node has asked to give up the batch that was received last.
  bool cancel_requested() const;

 private:
  struct Segment;
  // Only the node gives a size. The worker reads it from the segment.
  Channel(Fd socket, const Fd& segment, std::optional<Size> new_size);

  Fd socket_;
  std::unique_ptr<Segment> segment_;
  bool is_node_;
  // Both counts leave out Progress, which needs no slot.
  int64_t sent_ = 0;
  int64_t received_ = 0;
};

}  // namespace ainode
