#pragma once

#include <functional>

#include "ainode/worker/backends/device.h"

namespace ainode {

using OpenDevice = std::function<Device(DeviceKind kind, int threads)>;

// All that a pool's worker does: it pins itself, loads a model, warms up, and runs the node's
// batches until the node is gone. It ends the process.
[[noreturn]] void run_worker(const char* program, const OpenDevice& open);

}  // namespace ainode
