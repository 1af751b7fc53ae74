#pragma once

#include <optional>
#include <string>

#include "ainode/common/net/dialer.h"

namespace ainode {

// A client's connection, which sends and receives Thrift frames. A read that reaches its deadline
// can be resumed with no bytes lost. Thrift's own sockets would keep a database from looking for
// Ctrl-C while a node is stalled.
class Link {
 public:
  // Begins to connect. This and the calls that wait throw ConnectionLost.
  Link(const Address& address, std::optional<TlsSession> tls, int64_t max_reply_bytes,
       Dialer::CheckPeer check_peer = {})
      : dialer_(address, std::move(tls), std::move(check_peer)),
        max_reply_bytes_(max_reply_bytes) {}

  void queue(std::string message);
  // Sends as much of what is queued as it can without waiting.
  void start_sending();
  // Sends what is queued. Returns the next message, or nothing if it has not come by `deadline`.
  std::optional<std::string> receive(Clock::time_point deadline);
  // Returns when the server, which has replied before, closes the connection.
  void wait_for_end() { dialer_.stream_by({})->has_hung_up(Clock::time_point::max()); }
  pollfd awaited() const { return dialer_.awaited(); }

 private:
  // How many bytes the frame being read has, its header included, as far as is known.
  size_t frame_bytes() const;

  Dialer dialer_;
  int64_t max_reply_bytes_;
  std::string outgoing_;
  std::string incoming_;
};

}  // namespace ainode
