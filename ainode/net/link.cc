#include "ainode/net/link.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

#include "ainode/net/acceptor.h"

namespace ainode {
namespace {

ShortSocketPath shorten(const std::string& path) {
  try {
    return ShortSocketPath(path);
  } catch (const Error& error) {
    throw ConnectionLost(error.what());
  }
}

}  // namespace

Link::Link(const Address& address, std::optional<TlsSession> tls, int64_t max_reply_bytes)
    : socket_path_(shorten(address.socket_path)),
      candidates_(socket_addresses(address, socket_path_)),
      tls_(std::move(tls)),
      max_reply_bytes_(max_reply_bytes) {
  connect_to_next(EHOSTUNREACH);
}

void Link::connect_to_next(int last_error) {
  while (!candidates_.empty()) {
    const std::string candidate = std::move(candidates_.back());
    candidates_.pop_back();
    const auto* address = reinterpret_cast<const sockaddr*>(candidate.data());
    connecting_ = Fd(socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (connecting_ &&
        (connect(connecting_.get(), address, candidate.size()) == 0 || errno == EINPROGRESS))
      return;
    last_error = errno;
  }
  throw ConnectionLost::from_errno(last_error);
}

Stream* Link::stream_by(Clock::time_point deadline) {
  while (!stream_ && wait_for_socket(connecting_.get(), POLLOUT, deadline)) {
    int error = 0;
    socklen_t length = sizeof(error);
    getsockopt(connecting_.get(), SOL_SOCKET, SO_ERROR, &error, &length);
    if (error != 0) {
      connect_to_next(error);
      continue;
    }
    stream_ = std::make_unique<Stream>(std::move(connecting_));
    if (tls_) stream_->use_tls(std::move(*tls_));
  }
  return stream_.get();
}

std::optional<std::string> Link::receive(Clock::time_point deadline) {
  Stream* const stream = stream_by(deadline);
  if (stream == nullptr) return std::nullopt;
  stream->queue(std::exchange(outgoing_, {}));
  while (incoming_.size() < frame_bytes()) {
    constexpr size_t kChunkBytes = size_t{256} << 10;
    const size_t before = incoming_.size();
    incoming_.resize(std::min(frame_bytes(), before + kChunkBytes));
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
