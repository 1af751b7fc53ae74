#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ainode/base/address.h"
#include "ainode/net/stream.h"
#include "gen/Admin.h"
#include "gen/Forecaster.h"

namespace ainode {

Error from_wire(const api::NodeError& error);

// A link to a node that never waits past a deadline and loses nothing at one. Thrift's own sockets
// would keep a database from looking for Ctrl-C while a node is stalled.
class Connection {
 public:
  struct Stubs {
    api::ForecasterClient forecaster;
    api::AdminClient admin;
  };
  using UseStubs = std::function<void(Stubs&)>;

  // Begins to connect. This and the calls that wait throw ConnectionLost.
  Connection(const Address& address, std::optional<TlsSession> tls);

  // Queues the call that `write_call` makes with one of the stubs' send_ methods.
  void send(const UseStubs& write_call);
  // Sends what is queued. Returns false if the next reply has not come by `deadline`. Otherwise
  // `read_reply` reads it with the matching recv_ method; a NodeError is thrown as an Error.
  bool receive(Clock::time_point deadline, const UseStubs& read_reply);
  // Returns when the node closes the connection.
  void wait_for_end() const;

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
  std::unique_ptr<Stream> stream_;
  std::string outgoing_;
  std::string incoming_;
};

}  // namespace ainode
