#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ainode/common/net/call_memory.h"
#include "ainode/common/net/stream.h"

namespace ainode {

// Answers the calls of one connection for serve_frames. A frame is one Thrift message.
class FrameHandler {
 public:
  virtual ~FrameHandler() = default;

  // Returns the reply to a frame. If it throws, the frame is refused.
  virtual std::string answer(std::string_view frame) = 0;
  // Returns a reply that reports `error`. `head` is as much of the frame as was read, perhaps
  // nothing.
  virtual std::string refusal(std::string_view head, const Error& error) = 0;
  // The error for a peer that has yet to log in. Until it does, it has a few seconds, and may send
  // only small frames.
  virtual std::optional<Error> missing_login() const { return std::nullopt; }
  // How long the call that begins with `head` may wait for memory before it is refused.
  virtual double seconds_for_room(std::string_view /*head*/) const { return 8; }
};

// Reads one connection's frames and answers them, until it ends. A frame that is too large, cut
// off or malformed is refused, and with a `refusal` the first one is. Frames count against `room`
// while they are held.
void serve_frames(Stream& stream, const std::optional<Error>& refusal, int64_t max_frame_bytes,
                  CallMemory& room, FrameHandler& handler);

}  // namespace ainode
