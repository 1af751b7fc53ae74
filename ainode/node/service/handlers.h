#pragma once

#include <memory>

#include "ainode/common/net/call_memory.h"
#include "ainode/common/net/stream.h"
#include "ainode/node/service/services.h"

namespace apache::thrift {
class TProcessor;
}

namespace ainode {

// Answers the calls of thrift/ainode.thrift for one connection. A handshake may raise the
// rights in `caller`, which the session enforces. The references outlive it.
std::shared_ptr<apache::thrift::TProcessor> make_processor(const NodeAccess& services,
                                                           const Stream& stream, Caller& caller,
                                                           CallMemory& room);

}  // namespace ainode
