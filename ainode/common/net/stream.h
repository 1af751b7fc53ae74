#pragma once

#include <poll.h>

#include <atomic>
#include <optional>
#include <span>
#include <string>

#include "ainode/common/base/clock.h"
#include "ainode/common/base/error.h"
#include "ainode/common/net/peer.h"
#include "ainode/common/net/tls.h"
#include "ainode/common/os/file.h"

namespace ainode {

// The peer could not be reached, or the link to it broke. A call may or may not have taken effect.
class ConnectionLost : public Error {
 public:
  explicit ConnectionLost(const std::string& cause) : Error(ErrorCode::kUnavailable, cause) {}
  static ConnectionLost from_errno(int error);
};

// Whether `socket` has one of poll(2)'s `events`, or an error, by `deadline`.
bool wait_for_socket(int socket, int16_t events, Clock::time_point deadline);

// Bytes to and from a connected, non-blocking socket. A read that reaches its deadline can be
// resumed with no bytes lost. Reading and writing throw ConnectionLost.
class Stream {
 public:
  explicit Stream(Fd socket);

  // Call it before the first byte is sent or read.
  void use_tls(TlsSession session) { tls_ = std::move(session); }
  // Peeks at the first byte that the peer sent, and leaves it to be read.
  std::optional<char> first_byte(Clock::time_point deadline) const;

  void queue(std::string bytes);
  void send_what_fits();
  // Sends what is queued, and gives up if the peer takes nothing for that long.
  void flush(double patience_seconds);
  // Also sends what is queued. Returns 0 if nothing has come by `deadline`.
  size_t read_some(std::span<char> out, Clock::time_point deadline);
  // What `read_some` waits for, once it has returned 0.
  pollfd awaited() const;

  bool has_hung_up(Clock::time_point deadline = {}) const;
  // Unlike `has_hung_up`, it is false for a peer that has only finished sending.
  bool breaks_by(Clock::time_point deadline) const;
  // From any thread: a read or flush that is waiting fails at once.
  void interrupt() const;

  Peer peer() const { return Peer::of(socket_.get()); }

  // A server's stream is idle while it waits for a call, which is when a full server may close it.
  // It starts idle. `idle_since` is for any thread, and is the end of time while it is busy.
  void set_idle(bool is_idle) { idle_since_ = is_idle ? Clock::now() : Clock::time_point::max(); }
  Clock::time_point idle_since() const { return idle_since_; }

 private:
  size_t receive(std::span<char> out) const;
  size_t receive_decrypted(TlsSession& tls, std::span<char> out) const;

  Fd socket_;
  std::optional<TlsSession> tls_;
  std::string unencrypted_;
  std::string outgoing_;
  size_t sent_bytes_ = 0;
  std::atomic<Clock::time_point> idle_since_ = Clock::now();
};

// A Thrift frame: its length, in four bytes with the highest first, and then the message.
inline constexpr size_t kFrameHeaderBytes = 4;
std::string as_frame(std::string message);
int64_t frame_length(std::string_view header);

}  // namespace ainode
