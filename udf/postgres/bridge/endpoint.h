#pragma once

#include "ainode/base/paths.h"
#include "ainode/client/endpoint.h"
#include "udf/postgres/bridge/bridge.h"

namespace ainode::postgres {

// Never a node of the user's own: a backend must not start programs.
inline Endpoint endpoint_of(const AinodeSettings& settings) {
  return {.address = Address::parse(settings.address),
          .token = std::string(trim(settings.token)),
          .ca_file = *settings.ca_file != '\0' ? settings.ca_file : trusted_authorities_file(),
          .remedy = "start it with `ainode serve`, or set ainode.address to where it listens",
          .is_interrupted = settings.is_interrupted};
}

}  // namespace ainode::postgres
