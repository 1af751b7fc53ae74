#include "ainode/node/iotdb/message.h"

#include <thrift/protocol/TCompactProtocol.h>

namespace ainode::iotdb {

Message::Message(bool is_compact, std::string_view bytes)
    : transport_(std::make_shared<MemoryProtocol::Transport>()) {
  using Compact = apache::thrift::protocol::TCompactProtocolT<MemoryProtocol::Transport>;
  transport_->unread = bytes;
  // No length in them can be larger than they are.
  const auto limit = static_cast<int32_t>(bytes.size());
  if (is_compact) {
    protocol_ = std::make_shared<Compact>(transport_, limit, limit);
  } else {
    protocol_ =
        std::make_shared<MemoryProtocol::Protocol>(transport_, limit, limit,
                                                   /*strict_read=*/false, /*strict_write=*/true);
  }
}

}  // namespace ainode::iotdb
