#pragma once

#include <cstddef>
#include <span>

#include "ainode/common/channel/messages.h"

namespace ainode {

// Serialises a message for a Channel, and returns the bytes written. Throws an Error if `out` is
// too small.
size_t encode(const message::Message& message, std::span<char> out);

// Checks every length, since the writer may be a broken process. Throws an Error if one is wrong.
message::Message decode(size_t kind, std::span<const char> in);

}  // namespace ainode
