#pragma once

#include <optional>

#include "ainode/net/stream.h"
#include "ainode/service/services.h"

namespace ainode {

// Reads one connection's frames and answers them, until it ends. A frame that is too large, cut
// off, malformed or beyond the connection's rights is answered with an error, and with a `refusal`
// the first one is. Large frames count against `frame_room` while they are held.
void serve_thrift(Stream& stream, const std::optional<Error>& refusal, Rights rights,
                  const Services& services, Room& frame_room);

}  // namespace ainode
