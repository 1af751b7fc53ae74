#pragma once

#include <optional>

#include "ainode/net/stream.h"
#include "ainode/service/services.h"

namespace ainode {

// Answers one HTTP request for /metrics, /healthz or /readyz; see docs/monitoring.md.
void serve_monitor(Stream& stream, const std::optional<Error>& refusal, const Services& services);

}  // namespace ainode
