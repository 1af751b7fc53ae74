#pragma once

#include <functional>
#include <span>

#include "ainode/common/net/link.h"
#include "gen/Admin.h"
#include "gen/Forecaster.h"

namespace ainode {

Error from_wire(const api::NodeError& error);

// The calls of thrift/ainode.thrift over a Link.
class Connection {
 public:
  struct Stubs {
    api::ForecasterClient forecaster;
    api::AdminClient admin;
  };
  using StubCall = std::function<void(Stubs&)>;

  // Begins to connect. This and the calls that wait throw ConnectionLost.
  Connection(const Address& address, std::optional<TlsSession> tls, Dialer::CheckPeer check_peer);

  // Queues the call that `write_call` makes with one of the stubs' send_ methods.
  void send(const StubCall& write_call);
  // The same for an exchange, whose series are serialized already and are not in `request`.
  void send_exchange(const api::ExchangeRequest& request, std::span<const std::string_view> series);
  // Sends as much of what is queued as it can without waiting.
  void start_sending() { link_.start_sending(); }
  // Sends what is queued. Returns false if the next reply has not come by `deadline`. Otherwise
  // `read_reply` reads it with the matching recv_ method; a NodeError is thrown as an Error.
  bool receive(Clock::time_point deadline, const StubCall& read_reply);
  // Returns when the node closes the connection.
  void wait_for_end() { link_.wait_for_end(); }
  pollfd awaited() const { return link_.awaited(); }

 private:
  Link link_;
};

}  // namespace ainode
