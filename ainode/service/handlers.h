#pragma once

#include <memory>

#include "ainode/net/call_room.h"
#include "ainode/net/stream.h"
#include "ainode/service/services.h"

namespace apache::thrift {
class TProcessor;
}

namespace ainode {

// Answers the calls of thrift/ainode.thrift for one connection. A handshake may raise the
// rights in `caller`, which the session enforces. The references outlive it.
std::shared_ptr<apache::thrift::TProcessor> make_processor(const Services& services,
                                                           const Stream& stream, Caller& caller,
                                                           CallRoom& room);

}  // namespace ainode
