#pragma once

#include <thrift/protocol/TBinaryProtocol.h>
#include <thrift/transport/TVirtualTransport.h>

#include <memory>
#include <string>
#include <string_view>

namespace ainode {

// Thrift's binary protocol over memory. It needs only Thrift's headers; see
// client/thrift_runtime.cc.
class MemoryProtocol {
 public:
  struct Transport final : apache::thrift::transport::TVirtualTransport<Transport> {
    // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): that is how Thrift finds them.
    uint32_t read(uint8_t* out, uint32_t bytes) {
      const size_t copied = unread.copy(reinterpret_cast<char*>(out), bytes);
      unread.remove_prefix(copied);
      return copied;
    }
    // With these two, a string is read by one copy.
    const uint8_t* borrow(uint8_t* /*buffer*/, const uint32_t* bytes) const {
      return *bytes <= unread.size() ? reinterpret_cast<const uint8_t*>(unread.data()) : nullptr;
    }
    void consume(uint32_t bytes) { unread.remove_prefix(bytes); }
    void write(const uint8_t* data, uint32_t bytes) {
      written.append(reinterpret_cast<const char*>(data), bytes);
    }
    // NOLINTEND(bugprone-derived-method-shadowing-base-method)

    std::string_view unread;
    std::string written;
  };
  using Protocol = apache::thrift::protocol::TBinaryProtocolT<Transport>;

  // For writing.
  MemoryProtocol() = default;
  // For reading `bytes`, which outlive it.
  explicit MemoryProtocol(std::string_view bytes) {
    transport_->unread = bytes;
    // No length in them can be larger than they are.
    protocol_->setStringSizeLimit(static_cast<int32_t>(bytes.size()));
    protocol_->setContainerSizeLimit(static_cast<int32_t>(bytes.size()));
  }

  const std::shared_ptr<Protocol>& get() const { return protocol_; }
  void reserve(size_t bytes) const { transport_->written.reserve(bytes); }
  // Writes bytes that are in this protocol already.
  void splice(std::string_view bytes) const { transport_->written += bytes; }
  std::string take_written() const { return std::move(transport_->written); }

 private:
  std::shared_ptr<Transport> transport_ = std::make_shared<Transport>();
  std::shared_ptr<Protocol> protocol_ = std::make_shared<Protocol>(transport_);
};

// The start of a Thrift call: its method, and the number that the reply must repeat.
struct CallHead {
  // Empty if the message does not begin as a call does.
  std::string method;
  int32_t sequence = 0;
};

inline CallHead read_call_head(apache::thrift::protocol::TProtocol& in) {
  CallHead head;
  apache::thrift::protocol::TMessageType type = apache::thrift::protocol::T_REPLY;
  try {
    in.readMessageBegin(head.method, type, head.sequence);
  } catch (const apache::thrift::TException&) {
    return {};
  }
  return type == apache::thrift::protocol::T_CALL ? head : CallHead();
}

template <typename Struct>
std::string serialize(const Struct& value) {
  const MemoryProtocol protocol;
  value.write(protocol.get().get());
  return protocol.take_written();
}

template <typename Struct>
Struct deserialize(std::string_view bytes) {
  Struct value;
  value.read(MemoryProtocol(bytes).get().get());
  return value;
}

}  // namespace ainode
