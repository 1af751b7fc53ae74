#include "ainode/common/net/dialer.h"

#include <sys/socket.h>

#include <cerrno>

#include "ainode/common/net/socket_address.h"

namespace ainode {
namespace {

ShortSocketPath short_path_of(const std::string& path) {
  try {
    return ShortSocketPath(path);
  } catch (const Error& error) {
    throw ConnectionLost(error.what());
  }
}

}  // namespace

Dialer::Dialer(const Address& address, std::optional<TlsSession> tls, CheckPeer check_peer)
    : socket_path_(short_path_of(address.socket_path)),
      candidates_(socket_addresses(address, socket_path_)),
      tls_(std::move(tls)),
      check_peer_(std::move(check_peer)) {
  connect_to_next(EHOSTUNREACH);
}

void Dialer::connect_to_next(int last_error) {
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

Stream* Dialer::stream_by(Clock::time_point deadline) {
  while (!stream_ && wait_for_socket(connecting_.get(), POLLOUT, deadline)) {
    int error = 0;
    socklen_t length = sizeof(error);
    getsockopt(connecting_.get(), SOL_SOCKET, SO_ERROR, &error, &length);
    if (error != 0) {
      connect_to_next(error);
      continue;
    }
    if (check_peer_) {
      const Peer peer = Peer::of(connecting_.get());
      if (peer.is_on_this_machine && !peer.user &&
          wait_for_socket(connecting_.get(), POLLRDHUP, {}))
        throw ConnectionLost("it closed the connection");
      check_peer_(peer);
    }
    stream_ = std::make_unique<Stream>(std::move(connecting_));
    if (tls_) stream_->use_tls(std::move(*tls_));
  }
  return stream_.get();
}

pollfd Dialer::awaited() const {
  return stream_ ? stream_->awaited() : pollfd{.fd = connecting_.get(), .events = POLLOUT};
}

}  // namespace ainode
