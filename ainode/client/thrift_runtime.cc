// The few members of Thrift's classes that the client uses and the headers do not define. Plugins
// link these in place of libthrift, which needs a newer OpenSSL than their host may have loaded.

#include <thrift/TApplicationException.h>
#include <thrift/protocol/TProtocol.h>
#include <thrift/transport/TTransportException.h>

namespace apache::thrift {

protocol::TProtocol::~TProtocol() = default;

uint32_t protocol::TProtocol::skip_virt(TType type) { return protocol::skip(*this, type); }

const char* transport::TTransportException::what() const noexcept { return TException::what(); }

// Keeps the message, which is field 1. Only Thrift's own byte counts need the result.
uint32_t TApplicationException::read(protocol::TProtocol* iprot) {
  std::string name;
  protocol::TType type{};
  int16_t id = 0;
  iprot->readStructBegin(name);
  while (iprot->readFieldBegin(name, type, id), type != protocol::T_STOP) {
    id == 1 && type == protocol::T_STRING ? iprot->readString(message_) : iprot->skip(type);
    iprot->readFieldEnd();
  }
  return iprot->readStructEnd();
}

}  // namespace apache::thrift
