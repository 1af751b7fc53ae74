#include "ainode/client/connection.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/un.h>
#include <thrift/protocol/TProtocolDecorator.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "ainode/client/serialize.h"
#include "gen/ainode_constants.h"

namespace ainode {
namespace {

constexpr size_t kHeaderBytes = sizeof(uint32_t);

[[noreturn]] void lose(int error) { throw ConnectionLost(std::system_category().message(error)); }

bool is_transient(int error) { return error == EAGAIN || error == EINTR; }

ShortSocketPath shorten(const std::string& path) {
  try {
    return ShortSocketPath(path);
  } catch (const Error& error) {
    throw ConnectionLost(error.what());
  }
}

std::string unix_address(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof(address.sun_path) - 1);
  return {reinterpret_cast<const char*>(&address), sizeof(address)};
}

std::vector<std::string> resolve(const Address& address) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  const int error = getaddrinfo(address.host.c_str(), cat(address.port).c_str(), &hints, &first);
  if (error != 0) throw ConnectionLost(gai_strerror(error));
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(first, freeaddrinfo);
  std::vector<std::string> found;
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    found.emplace(found.begin(), reinterpret_cast<const char*>(entry->ai_addr), entry->ai_addrlen);
  }
  return found;
}

// As TMultiplexedProtocol, which a plugin cannot link.
class AdminProtocol final : public apache::thrift::protocol::TProtocolDecorator {
 public:
  using TProtocolDecorator::TProtocolDecorator;
  uint32_t writeMessageBegin_virt(const std::string& name,
                                  apache::thrift::protocol::TMessageType type,
                                  int32_t sequence) override {
    return TProtocolDecorator::writeMessageBegin_virt("Admin:" + name, type, sequence);
  }
};

void use_stubs(const MemoryProtocol& protocol, const Connection::UseStubs& use) {
  Connection::Stubs stubs{api::ForecasterClient(protocol.get()),
                          api::AdminClient(std::make_shared<AdminProtocol>(protocol.get()))};
  use(stubs);
}

}  // namespace

Error from_wire(const api::NodeError& error) {
  return {error_code_named(error.code), error.message};
}

Connection::Connection(const Address& address) : socket_path_(shorten(address.socket_path)) {
  candidates_ =
      address.is_unix() ? std::vector{unix_address(socket_path_.get())} : resolve(address);
  connect_to_next(EHOSTUNREACH);
}

void Connection::connect_to_next(int last_error) {
  while (!candidates_.empty()) {
    const std::string candidate = std::move(candidates_.back());
    candidates_.pop_back();
    const auto* address = reinterpret_cast<const sockaddr*>(candidate.data());
    socket_ = Fd(socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (socket_ &&
        (connect(socket_.get(), address, candidate.size()) == 0 || errno == EINPROGRESS)) {
      const int on = 1;
      setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
      return;
    }
    last_error = errno;
  }
  lose(last_error);
}

void Connection::send(const UseStubs& write_call) {
  const MemoryProtocol protocol;
  use_stubs(protocol, write_call);
  const std::string call = protocol.take_written();
  const uint32_t header = htonl(call.size());
  outgoing_.append(reinterpret_cast<const char*>(&header), kHeaderBytes);
  outgoing_ += call;
}

bool Connection::receive(Clock::time_point deadline, const UseStubs& read_reply) {
  while (incoming_.size() < frame_bytes()) {
    if (!wait_until_ready(deadline)) return false;
    if (outgoing_.empty()) {
      read_some();
    } else {
      write_some();
    }
  }
  const std::string frame = std::exchange(incoming_, {});
  try {
    use_stubs(MemoryProtocol(std::string_view(frame).substr(kHeaderBytes)), read_reply);
  } catch (const api::NodeError& error) {
    throw from_wire(error);
  } catch (const apache::thrift::TException& error) {
    throw ConnectionLost(cat("its reply is not an ainode node's: ", error.what()));
  }
  return true;
}

void Connection::wait_for_end() {
  pollfd polled{.fd = socket_.get(), .events = POLLRDHUP};
  TEMP_FAILURE_RETRY(poll(&polled, 1, -1));
}

bool Connection::wait_until_ready(Clock::time_point deadline) const {
  pollfd polled{.fd = socket_.get(), .events = POLLIN};
  if (!outgoing_.empty()) polled.events = POLLOUT;
  return TEMP_FAILURE_RETRY(poll(&polled, 1, poll_timeout_ms(deadline))) > 0;
}

void Connection::write_some() {
  const ssize_t bytes = ::send(socket_.get(), outgoing_.data() + sent_bytes_,
                               outgoing_.size() - sent_bytes_, MSG_NOSIGNAL);
  if (bytes < 0) {
    if (is_transient(errno)) return;
    if (is_connected_) lose(errno);
    connect_to_next(errno);
    return;
  }
  is_connected_ = true;
  sent_bytes_ += bytes;
  if (sent_bytes_ == outgoing_.size()) {
    outgoing_.clear();
    sent_bytes_ = 0;
  }
}

void Connection::read_some() {
  constexpr size_t kChunkBytes = size_t{256} << 10;
  const size_t before = incoming_.size();
  incoming_.resize(std::min(frame_bytes(), before + kChunkBytes));
  const ssize_t bytes =
      recv(socket_.get(), incoming_.data() + before, incoming_.size() - before, 0);
  if (bytes == 0) throw ConnectionLost("it closed the connection");
  if (bytes < 0 && !is_transient(errno)) lose(errno);
  incoming_.resize(before + std::max<ssize_t>(bytes, 0));
}

size_t Connection::frame_bytes() const {
  if (incoming_.size() < kHeaderBytes) return kHeaderBytes;
  uint32_t header = 0;
  std::memcpy(&header, incoming_.data(), kHeaderBytes);
  if (std::cmp_greater(ntohl(header), api::g_ainode_constants.MAX_FRAME_BYTES)) {
    throw ConnectionLost("its reply is not an ainode node's");
  }
  return kHeaderBytes + ntohl(header);
}

}  // namespace ainode
