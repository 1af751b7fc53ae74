#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <optional>
#include <thread>

#include "ainode/common/net/stream.h"
#include "ainode/common/os/address.h"

namespace ainode {

// Where an Acceptor listens, and how many connections it serves at once.
struct ListenOptions {
  Address address;
  // Whether other users may open the Unix socket.
  bool is_open_to_all = false;
  std::optional<TlsContext> tls;
  int64_t max_connections = 0;
  // At that limit, a connection that has been idle this long is closed to make room for a new one.
  double idle_seconds = 1;
};

// Listens on one address, and serves each connection on a thread of its own.
class Acceptor {
 public:
  // Serves one connection. Given a `refusal`, such as for too many connections, it must send that
  // to the peer and return soon. An exception ends the connection.
  using Serve = std::function<void(Stream& stream, const std::optional<Error>& refusal)>;

  // Throws an Error if it cannot listen.
  Acceptor(ListenOptions options, Serve serve);
  Acceptor(const Acceptor&) = delete;
  Acceptor& operator=(const Acceptor&) = delete;
  // Gives the calls in progress a second to send their replies. Then it interrupts every
  // connection, and waits for their threads.
  ~Acceptor();

 private:
  struct Connection {
    explicit Connection(Fd socket) : stream(std::move(socket)) {}

    Stream stream;
    // Set before its thread starts.
    bool is_refused = false;
    // Whether it counts towards max_connections.
    bool is_served = false;
    std::atomic<bool> has_ended = false;
    std::jthread thread;
  };

  void accept_all();
  void forget_ended();
  // False if the new connection should wait in the backlog a little longer.
  bool make_room();
  void accept_one();
  void run(Connection& connection) const;

  const ListenOptions options_;
  const Serve serve_;
  Fd socket_;
  const Fd wake_;
  std::atomic<bool> is_stopping_ = false;
  // Used only on thread_.
  std::list<Connection> connections_;
  int64_t served_ = 0;
  // Since when there has been neither room nor a connection to close.
  std::optional<Clock::time_point> full_since_;
  std::thread thread_;
};

}  // namespace ainode
