#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ainode/base/address.h"
#include "ainode/base/clock.h"
#include "ainode/base/error.h"
#include "gen/Admin.h"
#include "gen/Forecaster.h"

namespace ainode {

// The node could not be reached, or the link to it broke. A call may or may not have taken effect.
class ConnectionLost : public Error {
 public:
  explicit ConnectionLost(const std::string& cause) : Error(ErrorCode::kUnavailable, cause) {}
};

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
  explicit Connection(const Address& address);

  // Queues the call that `write_call` makes with one of the stubs' send_ methods.
  void send(const UseStubs& write_call);
  // Sends what is queued. Returns false if the next reply has not come by `deadline`. Otherwise
  // `read_reply` reads it with the matching recv_ method; a NodeError is thrown as an Error.
  bool receive(Clock::time_point deadline, const UseStubs& read_reply);
  // Returns when the node closes the connection.
  void wait_for_end();

 private:
  void connect_to_next(int last_error);
  bool wait_until_ready(Clock::time_point deadline) const;
  void write_some();
  void read_some();
  // How many bytes the frame being read has, its header included, as far as is known.
  size_t frame_bytes() const;

  // Socket addresses not yet tried, the next one last.
  std::vector<std::string> candidates_;
  ShortSocketPath socket_path_;
  Fd socket_;
  bool is_connected_ = false;
  std::string outgoing_;
  size_t sent_bytes_ = 0;
  std::string incoming_;
};

}  // namespace ainode
