#include "ainode/client/connection.h"

#include <poll.h>
#include <sys/socket.h>
#include <thrift/protocol/TProtocolDecorator.h>

#include <algorithm>
#include <cerrno>

#include "ainode/net/acceptor.h"
#include "ainode/net/serialize.h"
#include "gen/ainode_constants.h"

namespace ainode {
namespace {

ShortSocketPath shorten(const std::string& path) {
  try {
    return ShortSocketPath(path);
  } catch (const Error& error) {
    throw ConnectionLost(error.what());
  }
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

Connection::Connection(const Address& address, std::optional<TlsSession> tls)
    : socket_path_(shorten(address.socket_path)),
      candidates_(socket_addresses(address, socket_path_)),
      tls_(std::move(tls)) {
  connect_to_next(EHOSTUNREACH);
}

void Connection::connect_to_next(int last_error) {
  while (!candidates_.empty()) {
    const std::string candidate = std::move(candidates_.back());
    candidates_.pop_back();
    const auto* address = reinterpret_cast<const sockaddr*>(candidate.data());
    connecting_ = Fd(socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (connecting_ &&
        (connect(connecting_.get(), address, candidate.size()) == 0 || errno == EINPROGRESS))
      return;
    last_error = errno;
  }
  throw ConnectionLost::from_errno(last_error);
}

Stream* Connection::stream_by(Clock::time_point deadline) {
  while (!stream_ && wait_for_socket(connecting_.get(), POLLOUT, deadline)) {
    int error = 0;
    socklen_t length = sizeof(error);
    getsockopt(connecting_.get(), SOL_SOCKET, SO_ERROR, &error, &length);
    if (error != 0) {
      connect_to_next(error);
      continue;
    }
    stream_ = std::make_unique<Stream>(std::move(connecting_));
    if (tls_) stream_->use_tls(std::move(*tls_));
  }
  return stream_.get();
}

void Connection::send(const UseStubs& write_call) {
  const MemoryProtocol protocol;
  use_stubs(protocol, write_call);
  outgoing_ += as_frame(protocol.take_written());
}

bool Connection::receive(Clock::time_point deadline, const UseStubs& read_reply) {
  Stream* const stream = stream_by(deadline);
  if (stream == nullptr) return false;
  stream->queue(std::exchange(outgoing_, {}));
  while (incoming_.size() < frame_bytes()) {
    constexpr size_t kChunkBytes = size_t{256} << 10;
    const size_t before = incoming_.size();
    incoming_.resize(std::min(frame_bytes(), before + kChunkBytes));
    incoming_.resize(before + stream->read_some(std::span(incoming_).subspan(before), deadline));
    if (incoming_.size() == before) return false;
  }
  const std::string frame = std::exchange(incoming_, {});
  try {
    use_stubs(MemoryProtocol(std::string_view(frame).substr(kFrameHeaderBytes)), read_reply);
  } catch (const api::NodeError& error) {
    throw from_wire(error);
  } catch (const apache::thrift::TApplicationException& error) {
    throw ConnectionLost(error.what());
  } catch (const apache::thrift::TException& error) {
    throw ConnectionLost(cat("its reply is not an ainode node's: ", error.what()));
  }
  return true;
}

void Connection::wait_for_end() const { stream_->has_hung_up(Clock::time_point::max()); }

size_t Connection::frame_bytes() const {
  if (incoming_.size() < kFrameHeaderBytes) return kFrameHeaderBytes;
  if (frame_length(incoming_) > api::g_ainode_constants.MAX_FRAME_BYTES) {
    throw ConnectionLost("its reply is not an ainode node's");
  }
  return kFrameHeaderBytes + frame_length(incoming_);
}

}  // namespace ainode
