#pragma once

#include <memory>

#include "ainode/common/net/frames.h"
#include "ainode/node/service/services.h"

namespace ainode {

// One connection that speaks thrift/ainode.thrift. It refuses calls beyond the connection's
// rights. The references outlive it.
std::unique_ptr<FrameHandler> open_session(const Stream& stream, CallMemory& room, Caller caller,
                                           const NodeAccess& services);

}  // namespace ainode
