#include "ainode/client/connection.h"

#include <thrift/protocol/TProtocolDecorator.h>

#include "ainode/common/net/serialize.h"
#include "gen/ainode_constants.h"

namespace ainode {
namespace {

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

void use_stubs(const MemoryProtocol& protocol, const Connection::StubCall& use) {
  Connection::Stubs stubs{api::ForecasterClient(protocol.get()),
                          api::AdminClient(std::make_shared<AdminProtocol>(protocol.get()))};
  use(stubs);
}

}  // namespace

Error from_wire(const api::NodeError& error) {
  return {error_code_named(error.code), error.message};
}

Connection::Connection(const Address& address, std::optional<TlsSession> tls,
                       Dialer::CheckPeer check_peer)
    : link_(address, std::move(tls), api::g_ainode_constants.MAX_FRAME_BYTES,
            std::move(check_peer)) {}

void Connection::send(const StubCall& write_call) {
  const MemoryProtocol protocol;
  use_stubs(protocol, write_call);
  link_.queue(protocol.take_written());
}

void Connection::send_exchange(const api::ExchangeRequest& request,
                               std::span<const std::string_view> series) {
  namespace protocol = apache::thrift::protocol;
  constexpr int16_t kSeriesField = 3;
  const MemoryProtocol memory;
  size_t bytes = 1024;
  for (const std::string_view one : series) bytes += one.size();
  memory.reserve(bytes);
  protocol::TProtocol& out = *memory.get();
  out.writeMessageBegin("exchange", protocol::T_CALL, 0);
  out.writeFieldBegin("request", protocol::T_STRUCT, 1);
  // A struct's fields may come in any order, so the request's other ones follow these.
  out.writeFieldBegin("series", protocol::T_LIST, kSeriesField);
  out.writeListBegin(protocol::T_STRUCT, series.size());
  for (const std::string_view one : series) memory.splice(one);
  request.write(&out);
  out.writeFieldStop();
  link_.queue(memory.take_written());
}

bool Connection::receive(Clock::time_point deadline, const StubCall& read_reply) {
  const std::optional<std::string> reply = link_.receive(deadline);
  if (!reply) return false;
  try {
    use_stubs(MemoryProtocol(*reply), read_reply);
  } catch (const api::NodeError& error) {
    throw from_wire(error);
  } catch (const apache::thrift::TApplicationException& error) {
    throw ConnectionLost(error.what());
  } catch (const apache::thrift::TException& error) {
    throw ConnectionLost(formatted("its reply is not an ainode node's: {}", error.what()));
  }
  return true;
}

}  // namespace ainode
