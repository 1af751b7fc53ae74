#pragma once

#include <memory>

#include "ainode/net/frames.h"
#include "ainode/service/services.h"

namespace ainode {

// One connection that speaks thrift/ainode.thrift. It refuses calls beyond the connection's
// rights. The references outlive it.
std::unique_ptr<FrameHandler> open_session(const Stream& stream, CallRoom& room, Caller caller,
                                           const Services& services);

}  // namespace ainode
