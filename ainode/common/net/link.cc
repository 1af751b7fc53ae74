#include "ainode/common/net/link.h"

#include <algorithm>

namespace ainode {

void Link::queue(std::string message) {
  std::string frame = as_frame(std::move(message));
  outgoing_ = outgoing_.empty() ? std::move(frame) : std::move(outgoing_) + frame;
}

void Link::start_sending() {
  Stream* const stream = dialer_.stream_by({});
  if (stream == nullptr) return;
  stream->queue(std::exchange(outgoing_, {}));
  stream->send_what_fits();
}

std::optional<std::string> Link::receive(Clock::time_point deadline) {
  Stream* const stream = dialer_.stream_by(deadline);
  if (stream == nullptr) return std::nullopt;
  stream->queue(std::exchange(outgoing_, {}));
  while (incoming_.size() < frame_bytes()) {
    constexpr size_t kReadBytes = size_t{256} << 10;
    const size_t before = incoming_.size();
    incoming_.resize(std::min(frame_bytes(), before + kReadBytes));
    incoming_.resize(before + stream->read_some(std::span(incoming_).subspan(before), deadline));
    if (incoming_.size() == before) return std::nullopt;
  }
  incoming_.erase(0, kFrameHeaderBytes);
  return std::exchange(incoming_, {});
}

size_t Link::frame_bytes() const {
  if (incoming_.size() < kFrameHeaderBytes) return kFrameHeaderBytes;
  if (frame_length(incoming_) > max_reply_bytes_)
    throw ConnectionLost("its reply is not a Thrift frame");
  return kFrameHeaderBytes + frame_length(incoming_);
}

}  // namespace ainode
