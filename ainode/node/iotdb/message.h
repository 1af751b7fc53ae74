#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "ainode/common/net/serialize.h"

namespace ainode::iotdb {

// A Thrift message in memory, in the Binary or the Compact protocol.
class Message {
 public:
  static bool is_compact(std::string_view bytes) { return bytes.starts_with('\x82'); }

  // For writing.
  explicit Message(bool is_compact) : Message(is_compact, {}) {}
  // For reading `bytes`, which outlive it. Their first says which protocol it is.
  explicit Message(std::string_view bytes) : Message(is_compact(bytes), bytes) {}

  const std::shared_ptr<apache::thrift::protocol::TProtocol>& protocol() const { return protocol_; }
  std::string take_written() const { return std::move(transport_->written); }

 private:
  Message(bool is_compact, std::string_view bytes);

  std::shared_ptr<MemoryProtocol::Transport> transport_;
  std::shared_ptr<apache::thrift::protocol::TProtocol> protocol_;
};

}  // namespace ainode::iotdb
