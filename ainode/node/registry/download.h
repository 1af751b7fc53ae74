#pragma once

#include <cstdint>
#include <functional>

#include "ainode/common/os/file.h"
#include "ainode/node/registry/http.h"

namespace ainode {

// Called at least once a second with the number of bytes downloaded. It throws to cancel.
using OnBytes = std::function<void(int64_t)>;

// Fills `file` up to `size_bytes`, starting from what it already has. A broken transfer is resumed
// while that gains ground. Throws an Error otherwise, and keeps what arrived.
void download(const HttpTarget& source, int64_t size_bytes, const File& file,
              const OnBytes& on_bytes);

}  // namespace ainode
