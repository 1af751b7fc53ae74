#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ainode/common/net/call_memory.h"
#include "ainode/common/net/stream.h"

namespace ainode {

// What the frames of one connection mean.
class FrameHandler {
 public:
  virtual ~FrameHandler() = default;

  // The reply. If it throws, the frame is refused.
  virtual std::string answer(std::string_view frame) = 0;
  // The reply that gives `error`. `head` is as much of the frame as was read, perhaps nothing.
  virtual std::string refusal(std::string_view head, const Error& error) = 0;
  // While there is one, the peer has a few seconds, and small frames only.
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
