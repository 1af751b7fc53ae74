#pragma once

#include <thrift/protocol/TBinaryProtocol.h>
#include <thrift/transport/TBufferTransports.h>

#include <memory>
#include <string>
#include <string_view>

namespace ainode {

// Thrift's binary protocol over memory.
class MemoryProtocol {
 public:
  using Buffer = apache::thrift::transport::TMemoryBuffer;
  using Protocol = apache::thrift::protocol::TBinaryProtocolT<Buffer>;

  // For writing.
  MemoryProtocol() : buffer_(std::make_shared<Buffer>()) {}
  // For reading `bytes`, which outlive it.
  explicit MemoryProtocol(std::string_view bytes)
      : buffer_(std::make_shared<Buffer>(
            reinterpret_cast<uint8_t*>(const_cast<char*>(bytes.data())), bytes.size())) {}

  const std::shared_ptr<Protocol>& get() const { return protocol_; }
  std::string written() const { return buffer_->getBufferAsString(); }

 private:
  std::shared_ptr<Buffer> buffer_;
  std::shared_ptr<Protocol> protocol_ = std::make_shared<Protocol>(buffer_);
};

template <typename Struct>
std::string serialize(const Struct& value) {
  const MemoryProtocol protocol;
  value.write(protocol.get().get());
  return protocol.written();
}

template <typename Struct>
Struct deserialize(std::string_view bytes) {
  Struct value;
  value.read(MemoryProtocol(bytes).get().get());
  return value;
}

}  // namespace ainode
