#include "ainode/common/net/stream.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>

namespace ainode {
namespace {

// The bytes moved by a call that returned `result`.
size_t moved_bytes(ssize_t result) {
  if (result < 0 && errno != EAGAIN && errno != EINTR) throw ConnectionLost::from_errno(errno);
  return std::max<ssize_t>(result, 0);
}

}  // namespace

ConnectionLost ConnectionLost::from_errno(int error) {
  return ConnectionLost(std::system_category().message(error));
}

bool wait_for_socket(int socket, int16_t events, Clock::time_point deadline) {
  pollfd polled{.fd = socket, .events = events};
  while (poll(&polled, 1, poll_timeout_ms(deadline)) <= 0) {
    if (Clock::now() >= deadline) return false;
  }
  return true;
}

Stream::Stream(Fd socket) : socket_(std::move(socket)) {
  // A peer whose machine has vanished is noticed in about two minutes. A Unix socket ignores these.
  const int on = 1;
  const int idle_seconds = 60;
  const int probe_seconds = 10;
  setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
  setsockopt(socket_.get(), SOL_SOCKET, SO_KEEPALIVE, &on, sizeof(on));
  setsockopt(socket_.get(), IPPROTO_TCP, TCP_KEEPIDLE, &idle_seconds, sizeof(idle_seconds));
  setsockopt(socket_.get(), IPPROTO_TCP, TCP_KEEPINTVL, &probe_seconds, sizeof(probe_seconds));
  // TCP sizes its own buffer. A Unix socket's default is too small for a call of bulk work.
  int domain = 0;
  socklen_t domain_bytes = sizeof(domain);
  const int buffer_bytes = 256 << 10;
  if (getsockopt(socket_.get(), SOL_SOCKET, SO_DOMAIN, &domain, &domain_bytes) == 0 &&
      domain == AF_UNIX)
    setsockopt(socket_.get(), SOL_SOCKET, SO_SNDBUF, &buffer_bytes, sizeof(buffer_bytes));
}

std::optional<char> Stream::first_byte(Clock::time_point deadline) const {
  char byte = 0;
  if (!wait_for_socket(socket_.get(), POLLIN, deadline)) return std::nullopt;
  return recv(socket_.get(), &byte, 1, MSG_PEEK) == 1 ? std::optional(byte) : std::nullopt;
}

void Stream::queue(std::string bytes) {
  std::string& queued = tls_ ? unencrypted_ : outgoing_;
  queued = queued.empty() ? std::move(bytes) : std::move(queued) + bytes;
}

void Stream::send_what_fits() {
  if (tls_) tls_->encrypt(unencrypted_, outgoing_);
  if (outgoing_.empty()) return;
  sent_bytes_ += moved_bytes(::send(socket_.get(), outgoing_.data() + sent_bytes_,
                                    outgoing_.size() - sent_bytes_, MSG_NOSIGNAL));
  if (sent_bytes_ < outgoing_.size()) return;
  // An idle connection must not keep a large reply's memory.
  std::string().swap(outgoing_);
  unencrypted_.shrink_to_fit();
  sent_bytes_ = 0;
}

void Stream::flush(double patience_seconds) {
  for (send_what_fits(); !outgoing_.empty(); send_what_fits()) {
    if (!wait_for_socket(socket_.get(), POLLOUT, seconds_from_now(patience_seconds))) {
      throw ConnectionLost("it takes no bytes");
    }
  }
}

size_t Stream::receive(std::span<char> out) const {
  const ssize_t result = recv(socket_.get(), out.data(), out.size(), 0);
  if (result == 0) throw ConnectionLost("it closed the connection");
  return moved_bytes(result);
}

size_t Stream::receive_decrypted(TlsSession& tls, std::span<char> out) const {
  if (const size_t bytes = tls.decrypt(out)) return bytes;
  std::array<char, 32'768> chunk{};
  const size_t received = receive(chunk);
  if (received == 0) return 0;
  tls.take_from_peer({chunk.data(), received});
  return tls.decrypt(out);
}

size_t Stream::read_some(std::span<char> out, Clock::time_point deadline) {
  while (true) {
    // First, since a peer that has refused us may have closed its side too.
    if (const size_t bytes = tls_ ? receive_decrypted(*tls_, out) : receive(out)) return bytes;
    send_what_fits();
    if (!wait_for_socket(socket_.get(), awaited().events, deadline)) return 0;
  }
}

pollfd Stream::awaited() const {
  return {.fd = socket_.get(),
          .events = static_cast<int16_t>(outgoing_.empty() ? POLLIN : POLLIN | POLLOUT)};
}

bool Stream::has_hung_up(Clock::time_point deadline) const {
  return wait_for_socket(socket_.get(), POLLRDHUP, deadline);
}

bool Stream::breaks_by(Clock::time_point deadline) const {
  return wait_for_socket(socket_.get(), 0, deadline);
}

void Stream::interrupt() const { shutdown(socket_.get(), SHUT_RDWR); }

std::string as_frame(std::string message) {
  const uint32_t header = htonl(message.size());
  message.insert(0, reinterpret_cast<const char*>(&header), sizeof(header));
  return message;
}

int64_t frame_length(std::string_view header) {
  uint32_t length = 0;
  std::memcpy(&length, header.data(), sizeof(length));
  return ntohl(length);
}

}  // namespace ainode
