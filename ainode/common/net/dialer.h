#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ainode/common/net/stream.h"
#include "ainode/common/os/address.h"

namespace ainode {

// Connects to a server without blocking, trying each of the host's addresses, and then owns the
// Stream.
class Dialer {
 public:
  // Called once connected, before anything is sent. It throws to refuse the server.
  using CheckPeer = std::function<void(const Peer&)>;

  // Begins to connect. This and `stream_by` throw ConnectionLost.
  Dialer(const Address& address, std::optional<TlsSession> tls, CheckPeer check_peer = {});

  // Null if the connection is not made by `deadline`.
  Stream* stream_by(Clock::time_point deadline);
  pollfd awaited() const;

 private:
  void connect_to_next(int last_error);

  ShortSocketPath socket_path_;
  // Socket addresses not yet tried, the next one last.
  std::vector<std::string> candidates_;
  Fd connecting_;
  std::optional<TlsSession> tls_;
  CheckPeer check_peer_;
  std::unique_ptr<Stream> stream_;
};

}  // namespace ainode
