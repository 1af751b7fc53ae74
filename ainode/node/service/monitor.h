#pragma once

#include <optional>

#include "ainode/common/net/stream.h"
#include "ainode/node/service/services.h"

namespace ainode {

// Answers one HTTP request for /metrics, /healthz or /readyz; see docs/monitoring.md.
void serve_monitor(Stream& stream, const std::optional<Error>& refusal, const NodeAccess& services);

}  // namespace ainode
