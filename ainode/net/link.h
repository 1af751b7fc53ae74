#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ainode/base/address.h"
#include "ainode/net/stream.h"

namespace ainode {

// Frames to and from a server. It never waits past a deadline, and loses nothing at one. Thrift's
// own sockets would keep a database from looking for Ctrl-C while a node is stalled.
class Link {
 public:
  // Begins to connect. This and the calls that wait throw ConnectionLost.
  Link(const Address& address, std::optional<TlsSession> tls, int64_t max_reply_bytes);

  void queue(std::string_view message) { outgoing_ += as_frame(message); }
  // Sends what is queued. Returns the next message, or nothing if it has not come by `deadline`.
  std::optional<std::string> receive(Clock::time_point deadline);
  // Returns when the server, which has replied before, closes the connection.
  void wait_for_end() const { stream_->has_hung_up(Clock::time_point::max()); }

 private:
  void connect_to_next(int last_error);
  // Null until the connection is made.
  Stream* stream_by(Clock::time_point deadline);
  // How many bytes the frame being read has, its header included, as far as is known.
  size_t frame_bytes() const;

  ShortSocketPath socket_path_;
  // Socket addresses not yet tried, the next one last.
  std::vector<std::string> candidates_;
  Fd connecting_;
  std::optional<TlsSession> tls_;
  int64_t max_reply_bytes_;
  std::unique_ptr<Stream> stream_;
  std::string outgoing_;
  std::string incoming_;
};

}  // namespace ainode
